"""`gatekeeper ledger`."""

import json
from collections.abc import Sequence
from pathlib import Path

import click

from gatekeeper.cli import options, signing
from gatekeeper.cli.options import EXISTING, NEW
from gatekeeper.cli.request import import_command
from gatekeeper.cli.signing import say
from gatekeeper.system.clock import when
from gatekeeper.system.files import write_new
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.x509 import label
from gatekeeper.trust.ledger import auditing, corrections, withdrawals
from gatekeeper.trust.ledger.chain import Ledger
from gatekeeper.trust.ledger.entries import Slip
from gatekeeper.trust.ledger.wording import describe


@click.group(invoke_without_command=True)
@click.pass_context
def command(ctx: click.Context) -> None:
    """Read the record of every check and decision made here."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_entries)


@command.command("list")
@options.as_json
def list_entries(as_json: bool) -> None:
    """List every entry, oldest first."""
    ledger = Ledger.open(Home.current())
    if as_json:
        click.echo(json.dumps(auditing.listing(ledger), indent=2))
    else:
        lines = [f"{e.number:>4}  {when(e.time)}  {describe(e)}" for e in ledger.entries]
        say(lines or ["The ledger has no entry yet."])


@command.command()
@click.argument("number", type=int)
def show(number: int) -> None:
    """Print one entry in full."""
    click.echo(json.dumps(auditing.entry_numbered(Ledger.open(Home.current()), number), indent=2))


@command.command("verify")
@click.argument("documents", type=EXISTING, nargs=-1)
def verify_ledger(documents: Sequence[Path]) -> None:
    """Check the chain and every signature, and that the ledger holds each of DOCUMENTS."""
    ledger = auditing.verify_ledger(Home.current(), documents)
    say([f"The ledger verifies. Entries: {len(ledger.rows)}. Head: {ledger.heads[-1]}"])
    used = dict.fromkeys(entry.signer for entry in ledger.entries)
    say(f"Signed by {label(ledger.signers[signer])}" for signer in used)


@command.command()
@click.option("--output", type=NEW, help="Write it to a file instead.")
def export(output: Path | None) -> None:
    """Print the entries with their signatures and certificates, for an auditor."""
    text = auditing.export(auditing.verify_ledger(Home.current()))
    if output:
        write_new(output, text)
    else:
        click.echo(text, nl=False)


command.add_command(import_command)


@command.command()
@click.argument("release")
@signing.reason(required=True)
def withdraw(release: str, reason: str) -> None:
    """Take a release back, for good. Give its file, dossier, certificate or SHA-256."""
    event = withdrawals.withdraw(Home.current(), auditing.release_named(release), reason)
    say([describe(event), "Send its recipients the list from `gatekeeper ledger withdrawals`."])


@command.command()
@click.argument("release", required=False)
@click.option("--not-real", is_flag=True, help="It was given as real data, and is synthetic.")
@click.option("--clock", is_flag=True, help="The clock was ahead when entries were made.")
@signing.reason(required=True)
def correct(release: str | None, not_real: bool, clock: bool, reason: str) -> None:
    """Undo a slip: lift a release's privacy failures and rejections, so it can be checked again.

    Give its file, dossier, SHA-256 or an entry's number. Later dossiers show the correction.
    """
    if clock == bool(release) or (clock and not_real):
        raise click.UsageError("Give either RELEASE or --clock.")
    slip = Slip.CLOCK if clock else Slip.REAL_DATA if not_real else Slip.FAILURE
    subject = auditing.release_named(release) if release else ""
    say([describe(corrections.correct(Home.current(), slip, subject, reason))])


@command.command("withdrawals")
@click.option("--output", required=True, type=NEW, help="The list's file.")
def write_withdrawals(output: Path) -> None:
    """Sign the list of withdrawn releases, which recipients give to `verify --withdrawals`."""
    written = withdrawals.write_withdrawals(Home.current(), output)
    say([f"Wrote {output}. Withdrawn releases: {len(written.releases)}."])

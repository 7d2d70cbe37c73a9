"""`gatekeeper keys`."""

import os
from datetime import UTC, datetime
from pathlib import Path

import click

from gatekeeper.cli.options import EXISTING_FILE, NEW
from gatekeeper.cli.signing import say
from gatekeeper.system.files import require_new, write_new
from gatekeeper.trust import backup
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys import signing_key as keys
from gatekeeper.trust.keys import trust_store
from gatekeeper.trust.keys.x509 import label, read_certificates, read_holders

name_option = click.option("--name", help="The name that your signatures show.")
passphrase_option = click.option("--passphrase", is_flag=True, help="Ask for one to lock it with.")


@click.group(invoke_without_command=True)
@click.pass_context
def command(ctx: click.Context) -> None:
    """Manage your key and the certificates that you trust."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_keys)


@command.command("list")
def list_keys() -> None:
    """List your certificates and those that you trust."""
    home = Home.current()
    say([f"Home: {home.folder}", *trust_store.TrustStore.of(home).listing()])


@command.command()
@click.option("--output", type=NEW, help="Write it to a file instead.")
def export(output: Path | None) -> None:
    """Print your certificate and your earlier ones, which hold no secret."""
    pem = keys.exported(Home.current())
    if output:
        write_new(output, pem)
    else:
        click.echo(pem, nl=False)


@command.command()
@click.argument("certificate", type=EXISTING_FILE)
@click.option("--role", help="Trust it to approve in this role, and not as a custodian.")
def trust(certificate: Path, role: str | None) -> None:
    """Trust another's certificate. Compare its fingerprint with them first."""
    if role is not None and not role.strip():
        raise click.UsageError("--role is empty. Name a role, or leave it out for a custodian.")
    say(trust_store.trust(Home.current(), read_holders(certificate, retired=role is None), role))


@command.command()
@click.argument("certificate")
@click.option(
    "--since",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="Keep what a trusted timestamp or this ledger proves was signed before that day.",
)
def distrust(certificate: str, since: datetime | None) -> None:
    """Withdraw trust from a key, for good. Give its certificate's file or fingerprint."""
    home = Home.current()
    found = trust_store.find(home, certificate)
    trust_store.distrust(home, found, since and since.replace(tzinfo=UTC))
    say(f"Trust in {label(each)} is withdrawn." for each in found)


@command.command()
@name_option
@passphrase_option
def new(name: str | None, passphrase: bool) -> None:
    """Make your first key, with a name or a passphrase of your choice."""
    if Home.current().key_file.exists():
        raise click.UsageError("This home has a key. `gatekeeper keys rotate` replaces it.")
    _install(keys.make_key(name, _new_passphrase(passphrase)))


@command.command()
@name_option
@passphrase_option
def rotate(name: str | None, passphrase: bool) -> None:
    """Sign with a new key from now on. What the old one signed still verifies."""
    home = Home.current()
    locked = passphrase or keys.has_passphrase(home)
    _install(keys.make_key(name or keys.current_name(home), _new_passphrase(locked)))


@command.command("import")
@click.argument("key", type=EXISTING_FILE)
@click.option("--certificate", type=EXISTING_FILE, help="Its certificate, if KEY lacks it.")
def import_key(key: Path, certificate: Path | None) -> None:
    """Sign with your organisation's PEM or PKCS#12 key. It keeps its passphrase."""
    _install(keys.read_key(key, read_certificates(certificate) if certificate else ()))


@command.command("backup")
@click.argument("file", type=NEW)
def back_up(file: Path) -> None:
    """Write the whole home to one encrypted file: key, ledger and trusted certificates."""
    require_new(file)
    backup.back_up(Home.current(), file, _backup_passphrase(confirm=True))
    say([f"Wrote {file}. Without its passphrase, no one can restore it."])


@command.command()
@click.argument("file", type=EXISTING_FILE)
def restore(file: Path) -> None:
    """Restore a backup into a new home."""
    home = Home.current()
    backup.restore(home, file, _backup_passphrase(confirm=False))
    say([f"Restored {home.folder}."])


def _install(key: keys.SigningKey) -> None:
    keys.install(Home.current(), key)
    say([f"You now sign as {label(key.certificate)}. Send others `gatekeeper keys export`."])


def _new_passphrase(wanted: bool) -> str | None:
    return keys.given_passphrase() or (_prompt("Passphrase", confirm=True) if wanted else None)


def _backup_passphrase(*, confirm: bool) -> str:
    return os.environ.get("GATEKEEPER_BACKUP_PASSPHRASE") or _prompt("Backup passphrase", confirm)


def _prompt(text: str, confirm: bool) -> str:
    return str(click.prompt(text, hide_input=True, confirmation_prompt=confirm, err=True))

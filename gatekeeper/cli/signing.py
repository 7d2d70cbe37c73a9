"""What the commands that verify or sign a document share."""

from collections.abc import Iterable
from datetime import date, datetime
from functools import partial

import click

from gatekeeper.cli.options import EXISTING, EXISTING_FILE, TABLES
from gatekeeper.report.wording import printable
from gatekeeper.system.clock import now
from gatekeeper.trust.approvals import LONGEST_REASON

dossier = click.argument("dossier", type=EXISTING)
trust = click.option(
    "--trust",
    "trusted",
    type=EXISTING_FILE,
    multiple=True,
    metavar="CERT",
    help="Trust this custodian's certificate, for this command alone.",
)
release = click.option("--release", type=TABLES, help="The released file, folder or database.")


def _checked_reason(ctx: click.Context, option: click.Parameter, reason: str) -> str:
    words = " ".join(reason.split())
    if not 0 < len(words) <= LONGEST_REASON:
        raise click.BadParameter(f"give between 1 and {LONGEST_REASON} characters.")
    return words


reason = partial(
    click.option, "--reason", callback=_checked_reason, help="The grounds, for the record."
)


def _checked_day(ctx: click.Context, option: click.Parameter, day: datetime | None) -> date | None:
    if day and day.date() < now().date():
        raise click.BadParameter(f"{day.date()} is in the past.")
    return day.date() if day else None


expires = partial(
    click.option,
    "--expires",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    callback=_checked_day,
)


def say(lines: Iterable[str]) -> None:
    """Names and reasons come from other people, and may hold escape codes or line ends."""
    for line in lines:
        click.echo(printable(line))

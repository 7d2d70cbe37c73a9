"""`gatekeeper doctor`."""

import click

from gatekeeper.model.verdict import ExitCode
from gatekeeper.workflows.doctor import needs


@click.command()
@click.pass_context
def command(ctx: click.Context) -> None:
    """Name what this installation lacks, and how to get it. Exits with 2 if `check` needs it."""
    found = list(needs())
    for need in found:
        state = "ok" if need.met else "optional" if need.optional else "MISSING"
        click.echo(f"{state:9}{need.what}" + ("" if need.met else f": {need.remedy}"))
    if not all(need.met or need.optional for need in found):
        ctx.exit(ExitCode.BAD_INPUT)

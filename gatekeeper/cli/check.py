"""`gatekeeper check`."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from gatekeeper.cli import options, project, signing
from gatekeeper.cli.running import running
from gatekeeper.data.io.locations import Location
from gatekeeper.errors import GatekeeperError
from gatekeeper.model.record import REPORT, Particulars, as_json
from gatekeeper.plugin.registry import installed
from gatekeeper.policy.load import load_policy
from gatekeeper.report.formats.terminal import print_summary
from gatekeeper.report.wording import printable
from gatekeeper.trust.ledger.wording import not_found
from gatekeeper.trust.status import status_here
from gatekeeper.workflows.check import check
from gatekeeper.workflows.outputs import Outputs, dossier_folder

FILE = click.Path(dir_okay=False, path_type=Path)


class _Check(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A run that stops at its arguments leaves no earlier run's summary either."""
        try:
            return super().parse_args(ctx, list(args))
        except (click.ClickException, GatekeeperError):
            lenient = click.Context(
                self, obj=ctx.obj, resilient_parsing=True, ignore_unknown_options=True
            )
            super().parse_args(lenient, args)
            _outputs(lenient.params).clear()
            raise


def _outputs(given: dict[str, Any]) -> Outputs:
    paths = {field.name: given.get(field.name) for field in fields(Outputs)}
    return Outputs(**{name: path for name, path in paths.items() if isinstance(path, Path)})


@click.command(cls=_Check)
@click.argument("real", type=options.TABLES)
@click.argument("synthetic", type=options.TABLES)
@options.holdout
@click.option(
    "--alongside",
    type=options.TABLES,
    multiple=True,
    help="An earlier release of the same people, to attack together with this one.",
)
@options.policy
@options.schema
@options.sheet
@options.encoding
@options.target
@options.seed
@click.option("--waiver", type=options.EXISTING_FILE, multiple=True, help="A signed waiver.")
@click.option("--review", type=options.EXISTING_FILE, multiple=True, help="A reader's answers.")
@options.out
@options.no_report
@options.as_json
@options.templates
@click.option("--html", type=FILE, help="Also write the dossier as one HTML file.")
@click.option("--junit", type=FILE, help="Also write the rules as JUnit XML.")
@click.option("--markdown", type=FILE, help="Also write a summary in Markdown.")
@click.option("--feedback", type=FILE, help="Write a note for whoever made the release.")
@click.option("--findings", type=FILE, help="List the flagged pairs of rows, for your eyes alone.")
@click.option("--source", help="For the dossier: the real data's name.")
@click.option("--purpose", help="For the dossier: what the release is for.")
@click.option("--recipient", help="For the dossier: who gets it.")
@click.option("--synthesizer", help="For the dossier: what made it.")
@click.option("--setting", help="For the dossier: where the release will be held and used.")
@click.option("--controls", help="For the dossier: the recipient's contract and safeguards.")
@click.option("--legal-basis", help="For the dossier: your legal basis for making and sharing it.")
@click.option("--reference", help="For the dossier: your reference number.")
@signing.expires(help="The last day of the clearance.")
@options.scheduler
@project.config
@click.pass_context
def command(ctx: click.Context, /, real: Location, synthetic: Location, **given: Any) -> None:
    """Judge the release SYNTHETIC against its source REAL, and write a signed dossier.

    Each is a file, or a folder of linked tables.
    """
    outputs = _outputs(given)
    outputs.clear()
    if project.overrides(ctx, "real", "synthetic"):
        # Taken for REAL, the one file would be the source that the project's release is held to.
        raise click.UsageError("Give both REAL and SYNTHETIC, or neither.")
    policy = load_policy(given["policy"], installed())
    tables = (real, synthetic, given["holdout"], *given["alongside"])
    wanted = not given["no_report"] or project.overrides(ctx, "out", "no_report")
    folder = dossier_folder(given["out"], synthetic.name, tables) if wanted else None
    outputs.require_free(folder, tables)

    with running(folder, given["scheduler"], policy.approvals.roles):
        result = check(
            real,
            synthetic,
            policy=policy,
            particulars=Particulars(**{name: given[name] for name in Particulars.model_fields}),
            waivers=given["waiver"],
            reviews=given["review"],
            all_measurements=bool(outputs.findings),  # any metric may flag rows
            **{name: given[name] for name in ("holdout", "alongside", *options.READING, "seed")},
        )
        shown = result.enter(folder, given["templates"])
        outputs.write(result, shown, given["templates"])

    status = status_here(shown)
    if given["as_json"]:
        click.echo(as_json(shown), nl=False)
    else:
        print_summary(shown)
    for certificate in result.earlier.missing:
        click.echo(printable(not_found(certificate)), err=True)
    place = f" Dossier: {folder / REPORT}" if folder else ""
    click.echo(f"Status: {status}.{place}", err=given["as_json"])
    ctx.exit(status.exit_code)

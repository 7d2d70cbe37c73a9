"""`gatekeeper demo`."""

import shlex
from contextlib import suppress
from pathlib import Path

import click

from gatekeeper.cli import check, options, project
from gatekeeper.system.files import require_new
from gatekeeper.workflows.demo.files import free_folder, write_appointments, write_cohort


@click.command()
@click.option("--linked", is_flag=True, help="Patients and their appointments, in two tables.")
@click.option("--out", type=options.NEW, help="A new folder.  [default: gatekeeper-demo]")
@options.seed
def command(linked: bool, out: Path | None, seed: int) -> None:
    """Simulate patients, make releases of them, and judge each."""
    folder = out or free_folder()
    require_new(folder, folder=True)
    subject = "patients and their appointments" if linked else "a dementia cohort"
    click.echo(f"Simulating {subject} in {folder}. No one in it is a real person.")
    real, holdout, examples = (write_appointments if linked else write_cohort)(folder, seed)
    for example in examples:
        dossier = folder / f"{example.release.stem}-dossier"
        words = [real, example.release, "--holdout", holdout, "--schema", folder / "schema.toml"]
        words += ["--source", "Simulated patients", "--out", dossier]
        click.secho(f"\n{example.story}", bold=True)
        click.echo(f"$ gatekeeper check {shlex.join(map(str, words))}")
        with (
            suppress(click.exceptions.Exit),
            check.command.make_context(
                "check", list(map(str, words)), click.get_current_context(), obj=project.IGNORED
            ) as context,
        ):
            check.command.invoke(context)
    verify = [
        "verify",
        folder / f"{examples[0].release.stem}-dossier",
        "--release",
        examples[0].release,
    ]
    click.echo(f"\nOpen a report.pdf, or try: gatekeeper {shlex.join(map(str, verify))}")

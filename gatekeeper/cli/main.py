"""The `gatekeeper` command, and the one place where an error becomes a message and an exit code."""

import gc
import os
import signal
import sys
from contextlib import ExitStack
from importlib import import_module

import click

from gatekeeper.cli.streams import guard_streams
from gatekeeper.data.io.locations import without_passwords
from gatekeeper.errors import GatekeeperError
from gatekeeper.model.verdict import ExitCode

# The summaries stand here so that `--help` imports no command.
SECTIONS = {
    "Judge": {
        "check": "Judge a release and write its signed dossier.",
        "compare": "Rank several releases in one signed dossier.",
        "audit": "Test synthesizers themselves.",
        "review": "Draw and score a blinded review.",
    },
    "Prepare": {
        "split": "Set people aside before anyone trains a synthesizer.",
        "schema": "Draft a schema to edit.",
        "synthesize": "Make a release.",
        "policy": "List, validate and explain policies.",
    },
    "Sign off": {
        "verify": "Is a document authentic, for this file, and is the file cleared?",
        "request": "Write the page on which one approver reads and decides.",
        "approve": "Countersign a dossier that passed.",
        "reject": "Countersign a dossier, and refuse the release.",
        "waive": "Sign an exception to one rule, for one release.",
        "certify": "Issue the recipient's certificate for a cleared release.",
        "keys": "Manage your key and the certificates that you trust.",
        "ledger": "Read the record of every check and decision made here.",
    },
    "Get started": {
        "demo": "Run a worked example on simulated patients.",
        "doctor": "Check the installation.",
        "plugins": "List the installed metrics and synthesizers.",
    },
}


class Commands(click.Group):
    """Each is the `command` of the module with its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in SECTIONS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"gatekeeper.cli.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Python keeps a byte that it cannot decode as a surrogate, which no document can hold.
        for word in (w for w in args if any("\ud800" <= c <= "\udfff" for c in w)):
            shown = click.format_filename(word)
            raise click.UsageError(f"'{shown}' is not UTF-8 text. Rename or retype it.", ctx)
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(10), text) for name, text in commands.items()])

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except click.ClickException as error:
            # It may quote a database's URL.
            error.message = without_passwords(error.message)  # type: ignore[misc]
            raise
        except click.exceptions.Exit:
            raise
        except (KeyboardInterrupt, click.Abort):
            _stop(ctx, "Stopped.", 130)  # click's own 1 would read as "failed"
        except GatekeeperError as error:
            _stop(ctx, f"Error: {error}", error.exit_code)
        except Exception as error:
            if os.environ.get("GATEKEEPER_DEBUG"):
                raise
            if isinstance(error, OSError) and error.strerror:
                place = f"{error.filename}: " if error.filename else ""
                _stop(ctx, f"Error: {place}{error.strerror}.", ExitCode.BAD_INPUT)
            _stop(ctx, _bug_report(error), ExitCode.BUG)


def _stop(ctx: click.Context, message: str, code: int) -> None:
    # A column's name may hold escape codes.
    click.echo("".join(c if c.isprintable() or c == "\n" else "?" for c in message), err=True)
    ctx.exit(code)


def _bug_report(error: Exception) -> str:
    """Where it happened, without the error's own words, which may quote a real cell."""
    import traceback

    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"{frames}Gatekeeper met a bug of its own ({type(error).__name__}). Please report it."


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="synthetic-data-gatekeeper", prog_name="gatekeeper")
def gatekeeper() -> None:
    """Decide whether a synthetic table may leave, and sign a dossier that says why.

    Exit codes: 0 cleared, 1 failed, 2 bad input, 3 inconclusive, 4 not to be trusted, 5 awaiting
    approval, 70 a bug.
    """


def main() -> None:
    guard_streams()
    # So that a run that is stopped, or loses its terminal, removes its private folders first.
    for number in filter(None, (signal.SIGTERM, getattr(signal, "SIGHUP", None))):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    # Libraries make millions of objects as they load, and searching those for cycles finds none.
    gc.set_threshold(200_000)
    arguments = sys.argv[1:]
    with ExitStack() as stack:
        stack.callback(gc.freeze)
        if arguments[:1] == ["check"] and not {"--help", "-h"} & set(arguments):
            from gatekeeper.cli.process import tuned_for_check

            stack.enter_context(tuned_for_check(writes_pdf="--no-report" not in arguments))
        gatekeeper.main(arguments, prog_name="gatekeeper")

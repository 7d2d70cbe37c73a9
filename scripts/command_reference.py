"""Print docs/commands.md from the commands' own help, describing each shared option once."""

import inspect
from collections import Counter
from collections.abc import Iterable, Iterator

import click

from gatekeeper.cli.main import gatekeeper

INTRODUCTION = """# Commands

`make docs` writes this page from each command's `--help`. Options that several commands take are
described once, under [shared options](#shared-options)."""

Option = tuple[str, str]  # how it is written, and what it does


def commands(group: click.Group, parent: click.Context) -> Iterator[click.Context]:
    for name in group.list_commands(parent):
        context = click.Context(group.get_command(parent, name), parent, name)
        if isinstance(context.command, click.Group):
            yield from commands(context.command, context)
        else:
            yield context


def options(context: click.Context) -> list[Option]:
    declared = (each for each in context.command.params if isinstance(each, click.Option))
    return [record for each in declared if (record := each.get_help_record(context))]


def block(listed: Iterable[Option]) -> str:
    formatter = click.HelpFormatter(width=100)
    formatter.write_dl(listed)
    return f"```text\n{formatter.getvalue()}```"


def section(context: click.Context, shared: list[Option]) -> Iterator[str]:
    arguments = context.command.collect_usage_pieces(context)[1:]
    yield f"## `{' '.join([*context.command_path.split()[1:], *arguments])}`"
    yield inspect.cleandoc(context.command.help)
    if own := [option for option in options(context) if option not in shared]:
        yield block(own)
    if names := [f"`{option[0].split()[0]}`" for option in options(context) if option in shared]:
        yield f"Shared options: {', '.join(names)}."


def reference() -> str:
    root = click.Context(gatekeeper, info_name="gatekeeper", **gatekeeper.context_settings)
    contexts = list(commands(gatekeeper, root))
    uses = Counter(option for context in contexts for option in options(context))
    shared = sorted(option for option, count in uses.items() if count > 2)
    sections = (part for context in contexts for part in section(context, shared))
    return "\n\n".join([INTRODUCTION, *sections, "## Shared options", block(shared)])


if __name__ == "__main__":
    print(reference())

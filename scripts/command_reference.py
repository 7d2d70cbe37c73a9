"""Print docs/commands.md from the commands' own help."""

from collections.abc import Iterator

import click

from gatekeeper.cli.main import gatekeeper


def sections(group: click.Group, parent: click.Context) -> Iterator[str]:
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        context = click.Context(command, parent, name, terminal_width=100)
        yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
        if isinstance(command, click.Group):
            yield from sections(command, context)


def reference() -> str:
    root = click.Context(gatekeeper, info_name="gatekeeper", **gatekeeper.context_settings)
    heading = "# Commands\n\nThe text of each `--help`. `make docs` writes this page.\n"
    return "\n".join([heading, *sections(gatekeeper, root)])


if __name__ == "__main__":
    print(reference(), end="")

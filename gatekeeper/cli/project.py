"""A project's `gatekeeper.toml`, which gives `check` its defaults."""

from pathlib import Path

import click

from gatekeeper.errors import InputError, near_miss
from gatekeeper.validation import read_toml

NAME = "gatekeeper.toml"
IGNORED = object()  # as a context's `obj`, where a project's settings must not apply


def _apply(ctx: click.Context, _: click.Parameter, chosen: Path | None) -> None:
    path = chosen or Path(NAME)
    if ctx.obj is IGNORED or not path.is_file():
        return
    settings = read_toml(path)
    if settings.pop("format", 1) != 1:
        raise InputError(f"{path}: has a later format than this version reads. Upgrade Gatekeeper.")
    known = {p.opts[0].lstrip("-"): p for p in ctx.command.params if p.expose_value}
    defaults = {}
    for written, value in settings.items():
        if (key := written.replace("_", "-")) not in known:
            raise InputError(f"{path}: {written}: unknown key. {near_miss(key, known)}")
        defaults[known[key].name] = _default(known[key], value, path)
    ctx.default_map = defaults
    click.echo(f"Using the settings in {path}.", err=True)


def _default(parameter: click.Parameter, value: object, path: Path) -> object:
    """Paths are relative to the file."""
    if parameter.multiple:
        values = value if isinstance(value, list) else [value]
        return [path.parent / str(each) for each in values]
    if isinstance(value, list | dict):
        raise InputError(f"{path}: {parameter.name}: takes one value.")
    is_policy_file = parameter.name == "policy" and str(value).endswith(".toml")
    if isinstance(parameter.type, click.Path) or is_policy_file:
        return str(path.parent / str(value))
    return str(value)


config = click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    callback=_apply,
    is_eager=True,
    expose_value=False,
    help=f"Defaults for all of the above.  [default: {NAME}, if there is one]",
)

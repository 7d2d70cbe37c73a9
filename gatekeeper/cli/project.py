"""A project's `gatekeeper.toml`, which gives `check` its defaults."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from gatekeeper.cli.options import PathOrUrl
from gatekeeper.data.io.encoding import as_utf8
from gatekeeper.data.io.locations import is_url
from gatekeeper.errors import InputError, near_miss
from gatekeeper.policy.load import shipped
from gatekeeper.system.validation import FORMAT_FAULT, read_toml

NAME = "gatekeeper.toml"
IGNORED = object()  # as a context's `obj`, where a project's settings must not apply


def overrides(ctx: click.Context, typed: str, other: str) -> bool:
    """Whether one parameter is on the command line, while the other comes from the file."""
    sources = ctx.get_parameter_source(typed), ctx.get_parameter_source(other)
    return sources == (ParameterSource.COMMANDLINE, ParameterSource.DEFAULT_MAP)


def _apply(ctx: click.Context, _: click.Parameter, chosen: Path | None) -> None:
    path = chosen or Path(NAME)
    if ctx.obj is IGNORED or not path.is_file():
        return
    settings = _salvaged(path) if ctx.resilient_parsing else read_toml(path)
    known = {p.opts[0].lstrip("-"): p for p in ctx.command.params if p.expose_value}
    if ctx.resilient_parsing:  # the file or the command is at fault, so take only what is plain
        plain = {k: v for k, v in settings.items() if k in known and isinstance(v, str)}
        ctx.default_map = {k: _default(known[k], v, path.parent) for k, v in plain.items()}
        return
    if settings.pop("format", 1) != 1:
        raise InputError(f"{path}: format: {FORMAT_FAULT}")
    if "scheduler" in settings and not chosen:
        # The file may have come with a release, and real data goes to that address.
        raise InputError(f"{path}: scheduler: counts only in a file that --config names.")
    defaults = {}
    for written, value in settings.items():
        if (key := written.replace("_", "-")) not in known:
            raise InputError(f"{path}: {written}: unknown key. {near_miss(key, known)}")
        values = value if isinstance(value, list) and known[key].multiple else [value]
        if any(each == "" or isinstance(each, list | dict) for each in values):
            raise InputError(f"{path}: {written}: give it one value, or take the key out.")
        if isinstance(known[key].type, PathOrUrl) and any(map(is_url, map(str, values))):
            if not chosen:  # the driver would send that server the user's own password
                raise InputError(f"{path}: {written}: a URL counts only where --config names it.")
            defaults[known[key].name] = values if known[key].multiple else value
            continue
        texts = [_default(known[key], str(each), path.parent) for each in values]
        defaults[known[key].name] = texts if known[key].multiple else texts[0]
    ctx.default_map = defaults
    click.echo(f"Using the settings in {path}.", err=True)


def _salvaged(path: Path) -> dict[str, Any]:
    """What a file that may not parse seems to say, so that stale summaries can be removed.

    A wrong guess does no harm, since only a file with a check's own stamp is ever removed.
    """
    with suppress(InputError):
        return read_toml(path)
    text = ""
    with suppress(InputError):
        text = as_utf8(str(path), path.read_bytes(), "latin-1").decode()
    pairs = re.findall(r"""(?m)^[ \t]*(\w+) *[=:] *["'“]?([^"'”#\n]+)""", text)
    return {key: value.strip() for key, value in pairs}


def _default(parameter: click.Parameter, text: str, folder: Path) -> str:
    """Paths are relative to the file."""
    is_policy_file = parameter.name == "policy" and text not in shipped()
    if isinstance(parameter.type, click.Path) or is_policy_file:
        return str(folder / os.path.expanduser(text))  # noqa: PTH111 (pathlib's raises on "~draft")
    return text


config = click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    callback=_apply,
    is_eager=True,
    expose_value=False,
    help=f"Defaults for all of the above.  [default: {NAME}, if there is one]",
)

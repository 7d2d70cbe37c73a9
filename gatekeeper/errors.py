"""Errors that a user can act on. A message names the place, the cause and the next step."""

from collections.abc import Iterable
from difflib import get_close_matches

from gatekeeper.model.verdict import ExitCode


class GatekeeperError(Exception):
    """The root. Its message is shown as it stands, so it never holds a cell of real data."""

    exit_code = ExitCode.BAD_INPUT


class InputError(GatekeeperError):
    """A table, a schema or an argument cannot be used."""


class PolicyError(GatekeeperError):
    """A policy is unreadable, or asks for something that does not exist."""


class PluginError(GatekeeperError):
    """A plugin cannot be loaded, or breaks its contract."""


class MissingDependencyError(GatekeeperError):
    """An extra or a system library is not installed."""


class UntrustedError(GatekeeperError):
    """A document is altered, signed by a stranger, or for another file."""

    exit_code = ExitCode.UNTRUSTED


def near_miss(name: str, known: Iterable[str]) -> str:
    """A sentence to end an "unknown name" message with."""
    choices = sorted(known)
    if close := get_close_matches(name, choices, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(choices)}." if choices else "There is none to choose from."

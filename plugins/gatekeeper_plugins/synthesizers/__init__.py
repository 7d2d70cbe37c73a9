"""Synthesizers, and the column models of sequential synthesis."""

from gatekeeper.plugin import Synthesizer, hookimpl


@hookimpl
def gatekeeper_synthesizers() -> list[type[Synthesizer]]:
    return []

"""The hooks that a module in the entry-point group `gatekeeper` may implement."""

from collections.abc import Iterable

import pluggy

from gatekeeper.plugin.kinds import ColumnModel, Metric, Synthesizer

GROUP = "gatekeeper"

hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)


@hookspec
def gatekeeper_metrics() -> Iterable[type[Metric]]:
    """Metric classes. One runs when a policy has a rule on it, or lists it in `also_measure`."""
    return ()


@hookspec
def gatekeeper_synthesizers() -> Iterable[type[Synthesizer]]:
    """Synthesizer classes, which `--method` picks by name."""
    return ()


@hookspec
def gatekeeper_column_models() -> Iterable[type[ColumnModel]]:
    """Column model classes, which sequential synthesis picks by name for a column."""
    return ()

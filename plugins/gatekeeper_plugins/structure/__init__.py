"""Metrics of whether a release's rows and links could be real."""

from gatekeeper.plugin import Metric, hookimpl
from gatekeeper_plugins.structure.constraints import Constraints
from gatekeeper_plugins.structure.keys import Structure
from gatekeeper_plugins.structure.orderings import Orderings


@hookimpl
def gatekeeper_metrics() -> list[type[Metric]]:
    return [Constraints, Orderings, Structure]

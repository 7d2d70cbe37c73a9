"""Metrics of how closely a release follows its source."""

from gatekeeper.plugin import Metric, hookimpl


@hookimpl
def gatekeeper_metrics() -> list[type[Metric]]:
    return []

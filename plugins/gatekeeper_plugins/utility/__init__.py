"""Metrics of how well a release serves an analysis."""

from gatekeeper.plugin import Metric, hookimpl


@hookimpl
def gatekeeper_metrics() -> list[type[Metric]]:
    return []

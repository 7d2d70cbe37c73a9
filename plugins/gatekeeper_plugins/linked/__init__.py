"""Metrics of linked tables and whole histories."""

from gatekeeper.plugin import Metric, hookimpl


@hookimpl
def gatekeeper_metrics() -> list[type[Metric]]:
    return []

"""Metrics of how a release came to be: attempts, holdout and review."""

from gatekeeper.plugin import Metric, hookimpl


@hookimpl
def gatekeeper_metrics() -> list[type[Metric]]:
    return []

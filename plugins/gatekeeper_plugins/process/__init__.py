"""Metrics of how a release came to be: attempts, holdout and review."""

from gatekeeper.plugin import Metric, hookimpl
from gatekeeper_plugins.process.history import Attempts
from gatekeeper_plugins.process.review import Review


@hookimpl
def gatekeeper_metrics() -> list[type[Metric]]:
    return [Attempts, Review]

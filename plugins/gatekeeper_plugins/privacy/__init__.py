"""Metrics of what a release gives away about real people."""

from gatekeeper.plugin import Metric, hookimpl
from gatekeeper_plugins.privacy import copying, exposure, identifiers


@hookimpl
def gatekeeper_metrics() -> list[type[Metric]]:
    return [*copying.METRICS, *identifiers.METRICS, *exposure.METRICS]

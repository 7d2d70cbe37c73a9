"""Metrics of what a release gives away about real people."""

from gatekeeper.plugin import Metric, hookimpl
from gatekeeper_plugins.privacy import attributes, copies, histories, identifiers, membership
from gatekeeper_plugins.privacy.attempts import Attempts
from gatekeeper_plugins.privacy.guarantee import Guarantees
from gatekeeper_plugins.privacy.power import Power


@hookimpl
def gatekeeper_metrics() -> list[type[Metric]]:
    parts = (copies, membership, identifiers, attributes, histories)
    return [*(metric for part in parts for metric in part.METRICS), Power, Attempts, Guarantees]

"""Metrics of whether a release supports the analyses that its source does."""

from gatekeeper.plugin import Metric, hookimpl
from gatekeeper_plugins.utility.prediction import Prediction
from gatekeeper_plugins.utility.regression import Regression


@hookimpl
def gatekeeper_metrics() -> list[type[Metric]]:
    return [Prediction, Regression]

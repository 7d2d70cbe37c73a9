"""Metrics of whether a release supports the analyses that its source does."""

from gatekeeper.plugin import Metric, hookimpl
from gatekeeper_plugins.utility.analyses.metric import Analyses
from gatekeeper_plugins.utility.prediction import TrainOnSynthetic
from gatekeeper_plugins.utility.regression import Regression


@hookimpl
def gatekeeper_metrics() -> list[type[Metric]]:
    return [TrainOnSynthetic, Regression, Analyses]

"""Metrics of how closely a release follows its source."""

from gatekeeper.plugin import Metric, hookimpl
from gatekeeper_plugins.fidelity import histories
from gatekeeper_plugins.fidelity.categories import Categories
from gatekeeper_plugins.fidelity.correlation import Correlation
from gatekeeper_plugins.fidelity.coverage import Coverage
from gatekeeper_plugins.fidelity.descriptives import Descriptives
from gatekeeper_plugins.fidelity.discriminator import Discriminator
from gatekeeper_plugins.fidelity.ks import KolmogorovSmirnov
from gatekeeper_plugins.fidelity.marginals import Marginals
from gatekeeper_plugins.fidelity.missingness import Missingness
from gatekeeper_plugins.fidelity.review import Review
from gatekeeper_plugins.fidelity.score import FidelityScore
from gatekeeper_plugins.fidelity.subgroups import Subgroups


@hookimpl
def gatekeeper_metrics() -> list[type[Metric]]:
    return [
        Discriminator,
        KolmogorovSmirnov,
        Categories,
        Missingness,
        Descriptives,
        Correlation,
        Marginals,
        FidelityScore,
        Coverage,
        Subgroups,
        *histories.METRICS,
        Review,
    ]

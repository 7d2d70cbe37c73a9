"""Metrics of how closely a release follows its source."""

from gatekeeper.plugin import Metric, hookimpl
from gatekeeper_plugins.fidelity.categories import Categories
from gatekeeper_plugins.fidelity.descriptives import Descriptives
from gatekeeper_plugins.fidelity.discriminator import Discriminator
from gatekeeper_plugins.fidelity.ks import KolmogorovSmirnov
from gatekeeper_plugins.fidelity.missingness import Missingness


@hookimpl
def gatekeeper_metrics() -> list[type[Metric]]:
    return [Discriminator, KolmogorovSmirnov, Categories, Missingness, Descriptives]

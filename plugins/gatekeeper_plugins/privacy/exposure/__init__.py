"""Distances to real records, and the attacks that regulators ask about."""

from gatekeeper.plugin import Metric
from gatekeeper_plugins.privacy.exposure.dcr_share import DcrShare
from gatekeeper_plugins.privacy.exposure.filter_similarity import FilterSimilarity
from gatekeeper_plugins.privacy.exposure.inference import Inference
from gatekeeper_plugins.privacy.exposure.linkability import Linkability
from gatekeeper_plugins.privacy.exposure.ratios import AnonymizationDegree, DcrRatio
from gatekeeper_plugins.privacy.exposure.singling_out import SinglingOut
from gatekeeper_plugins.privacy.exposure.uniques import Uniques

METRICS: list[type[Metric]] = [
    SinglingOut,
    Linkability,
    Inference,
    DcrRatio,
    FilterSimilarity,
    DcrShare,
    AnonymizationDegree,
    Uniques,
]

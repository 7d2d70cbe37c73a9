"""Distances to real records, and the attacks that regulators ask about."""

from gatekeeper.plugin import Metric
from gatekeeper_plugins.privacy.attributes.dcr_share import DcrShare
from gatekeeper_plugins.privacy.attributes.extremes import Extremes
from gatekeeper_plugins.privacy.attributes.filter_similarity import FilterSimilarity
from gatekeeper_plugins.privacy.attributes.inference import Inference
from gatekeeper_plugins.privacy.attributes.linkability import Linkability
from gatekeeper_plugins.privacy.attributes.ratios import AnonymizationDegree, DcrRatio
from gatekeeper_plugins.privacy.attributes.reconstruction import Reconstruction
from gatekeeper_plugins.privacy.attributes.singling_out import SinglingOut
from gatekeeper_plugins.privacy.attributes.unique_people import UniquePeople
from gatekeeper_plugins.privacy.attributes.uniques import Uniques

METRICS: list[type[Metric]] = [
    SinglingOut,
    Linkability,
    Inference,
    UniquePeople,
    Reconstruction,
    Extremes,
    DcrRatio,
    FilterSimilarity,
    DcrShare,
    AnonymizationDegree,
    Uniques,
]

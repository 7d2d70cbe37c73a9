"""Synthesizers, and the column models of sequential synthesis."""

from gatekeeper.plugin import ColumnModel, Synthesizer, hookimpl
from gatekeeper_plugins.synthesizers.cart import Cart, CartClassic, Marginals
from gatekeeper_plugins.synthesizers.copula import GaussianCopula
from gatekeeper_plugins.synthesizers.donors import Sample
from gatekeeper_plugins.synthesizers.regression import Logistic, Normal
from gatekeeper_plugins.synthesizers.tree import Tree
from gatekeeper_plugins.synthesizers.vae import GeometryVae


@hookimpl
def gatekeeper_synthesizers() -> list[type[Synthesizer]]:
    return [Cart, CartClassic, Marginals, GaussianCopula, GeometryVae]


@hookimpl
def gatekeeper_column_models() -> list[type[ColumnModel]]:
    return [Tree, Sample, Normal, Logistic]

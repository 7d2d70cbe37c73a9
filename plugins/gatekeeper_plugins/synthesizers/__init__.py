"""Synthesizers, and the column models of sequential synthesis. A check loads none of them."""

from gatekeeper.plugin import ColumnModel, Synthesizer, hookimpl


@hookimpl
def gatekeeper_synthesizers() -> list[type[Synthesizer]]:
    from gatekeeper_plugins.synthesizers.copula import GaussianCopula
    from gatekeeper_plugins.synthesizers.linked.synthesizer import Linked
    from gatekeeper_plugins.synthesizers.private import Aim
    from gatekeeper_plugins.synthesizers.sequential.cart import (
        Cart,
        CartClassic,
        IndependentMarginals,
    )
    from gatekeeper_plugins.synthesizers.vae import GeometryVae

    return [Cart, CartClassic, IndependentMarginals, GaussianCopula, GeometryVae, Linked, Aim]


@hookimpl
def gatekeeper_column_models() -> list[type[ColumnModel]]:
    from gatekeeper_plugins.synthesizers.linked.dates import HiddenMarkov
    from gatekeeper_plugins.synthesizers.sequential.donors import Resample
    from gatekeeper_plugins.synthesizers.sequential.regression import Logistic, Normal
    from gatekeeper_plugins.synthesizers.sequential.tree import Tree

    return [Tree, Resample, Normal, Logistic, HiddenMarkov]

"""The column model `tree`."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from gatekeeper.plugin import Ints, Mask
from gatekeeper_plugins.synthesizers.bins import Bytes, binned, cuts_of
from gatekeeper_plugins.synthesizers.sequential.donors import DonorModel, Picker, TrainingRows
from gatekeeper_plugins.synthesizers.sequential.linear import Linear

if TYPE_CHECKING:
    from gatekeeper_plugins.synthesizers.sequential.leaves import Leaves

_MANY_LABELS = 24
# What is learnt of each column adds up, so a wide, short table gives away most. It needs more
# evidence for each split and term, but an effect of five standard errors is always kept.
_CAUTION, _MOST_CAUTION = 30, 10


class Tree(DonorModel):
    """Grows a tree on the real rows, and draws from the leaf that a synthetic row falls in. A
    regression within the leaves keeps the main effects that won no split."""

    name = "tree"

    leaf: int = Field(default=20, ge=1)  # the fewest people in a leaf
    prune: bool = True  # whether a split must gain more than the luckiest predictor would
    trend: bool = True  # whether it may also split on a linear prediction of the column
    effects: bool = True  # whether clear main effects are kept within the leaves
    keep: tuple[str, ...] = ()  # predictors whose main effects are kept, clear or not

    def learn(self, training: TrainingRows) -> Picker:
        from gatekeeper_plugins.synthesizers.sequential.partition import descend

        bins, line = training.bins, self._trend(training)
        if line:
            cuts = cuts_of(fitted := line.predict(bins))
            bins = np.vstack([bins, binned(fitted, cuts)])
        nodes, lefts, leaf_at, leaves = self._grown(training, bins)

        def pick(given: Bytes, rng: np.random.Generator, whole: bool) -> Ints:
            seen = np.vstack([given, binned(line.predict(given), cuts)]) if line else given
            return leaves.pick(leaf_at[descend(nodes, lefts, seen)], given, rng, whole)

        return pick

    def _grown(self, training: TrainingRows, bins: Bytes) -> "tuple[Ints, Mask, Ints, Leaves]":
        """`bins` may have a line more than `training` has, for the trend."""
        from gatekeeper_plugins.synthesizers.sequential.leaves import Leaves
        from gatekeeper_plugins.synthesizers.sequential.partition import grow, leaf_bounds
        from gatekeeper_plugins.synthesizers.sequential.selection import Predictors

        facet, person, target = training.facet, training.person, training.facet.target
        nominal = np.append(training.nominal, False)
        caution = min(_CAUTION * training.columns_a_person, _MOST_CAUTION)
        evidence = 2 * np.log(len(bins) or 1) + 2 * caution if self.prune else -1.0
        if (order := _by_group(training)) is not None:
            bins, person = bins.take(order, axis=1), person[order] if len(person) else person
            target = np.append(0.0, np.cumsum(np.diff(target[order]) != 0))
        nodes, lefts, places = grow(
            bins, nominal, target, facet.ordered, person, self.leaf, evidence
        )
        places = places if order is None else order[places]
        bounds, leaf_at = leaf_bounds(nodes)
        if not self.effects or not len(training.terms.lines):
            return nodes, lefts, leaf_at, Leaves.plain(places, bounds)
        required = np.isin(training.names, self.keep)[training.terms.lines]
        predictors = Predictors(training.bins, training.terms, required, training.person, caution)
        return nodes, lefts, leaf_at, Leaves.tilted(facet, places, bounds, predictors)

    def _trend(self, training: TrainingRows) -> Linear | None:
        """A few splits cannot follow a sum of several columns. One more predictor can."""
        if not self.trend or len(training.bins) < 2 or not training.facet.is_graded:
            return None
        line = Linear.fit(training.bins, training.terms, training.facet.linear_scores())
        return line if len(set(line.terms.lines)) > 1 else None


def _by_group(training: TrainingRows) -> Ints | None:
    """The rows with their labels in order of the predictors that a label decides, if there are any.

    A tree sees very many labels only as runs of neighbours, and the alphabet need not put a drug
    beside the others of its class.
    """
    facet, bins = training.facet, training.bins
    if facet.ordered or len(facet.counts) <= _MANY_LABELS:
        return None
    repeats = np.flatnonzero(np.diff(facet.target) == 0)
    if len(repeats) < _MANY_LABELS:
        return None
    within = (bins[:, repeats] != bins[:, repeats + 1]).mean(axis=1)
    overall = np.array([1 - ((np.bincount(line) / len(line)) ** 2).sum() for line in bins])
    decided = np.flatnonzero(within < overall / 10)
    firsts = (facet.counts.cumsum() - facet.counts).repeat(facet.counts)
    keys = bins[decided[np.argsort(-overall[decided], kind="stable")]][:, firsts]
    return np.lexsort(keys) if len(decided) else None

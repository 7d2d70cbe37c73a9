"""A tree whose draws follow a person's own course.

A leaf holds many people, so its values are further apart than one person's are from visit to
visit. Each drawn value is therefore moved as far as a linear model says that its new row differs
from the real row that it came from. That is done on normal scores, which keeps the distribution.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from gatekeeper.plugin import Floats, Table
from gatekeeper_plugins.synthesizers.sequential.tree import Tree

_FEWEST_VALUES = 10  # fewer are grades, which a tree follows well enough
_SPIKE = 5  # times as common as the values on either side
_RIDGE = 10.0


class _Scale:
    """Normal scores among the real values. NaN stays NaN."""

    def __init__(self, real: Floats) -> None:
        self.values, counts = np.unique(real[~np.isnan(real)], return_counts=True)
        self.scores = ndtri((counts.cumsum() - counts / 2) / max(counts.sum(), 1))

    def score(self, values: Floats) -> Floats:
        return np.asarray(np.interp(values, self.values, self.scores))

    def nearest(self, scores: Floats) -> Floats:
        places = np.searchsorted((self.scores[:-1] + self.scores[1:]) / 2, scores)
        return np.where(np.isnan(scores), np.nan, self.values[places])


class DriftingTree:
    """Every other column of `real` is a predictor. What it draws are real values: protect them."""

    def __init__(self, tree: Tree, real: Table, column: str) -> None:
        self.values, amounts = real.values(column), _without_spikes(real.amounts(column))
        self.scale = _Scale(amounts)
        is_fine = column in real.numeric and len(self.scale.values) >= _FEWEST_VALUES
        tree = tree.model_copy(update={"effects": not is_fine})  # or they would count twice
        fitted = tree.fit(real, column, [name for name in real.columns if name != column])
        self.donors = replace(fitted, values=np.arange(len(real), dtype=float))
        scales = {n: _Scale(real.values(n)) for n in real.numeric if is_fine and n != column}
        self.scales = {name: scale for name, scale in scales.items() if len(scale.values) > 1}
        if self.scales:
            self.target = self.scale.score(amounts)
            self.given = self._scored({name: real.values(name) for name in self.scales})
            self.slopes = _slopes(self.given, self.target)

    def draw(self, given: Mapping[str, Floats], rows: int, rng: np.random.Generator) -> Floats:
        donor = self.donors.draw(given, rows, rng).astype(np.int64)
        if not self.scales:
            return self.values[donor]
        apart = np.nan_to_num(self._scored(given) - self.given[donor])
        moved = self.scale.nearest(self.target[donor] + apart @ self.slopes)
        return np.where(np.isnan(moved), self.values[donor], moved)

    def _scored(self, given: Mapping[str, Floats]) -> Floats:
        return np.column_stack([scale.score(given[name]) for name, scale in self.scales.items()])


def _without_spikes(amounts: Floats) -> Floats:
    """A value that is far commoner than its neighbours, such as day 0, is not moved or moved to."""
    values, counts = np.unique(amounts[~np.isnan(amounts)], return_counts=True)
    if len(values) < _FEWEST_VALUES:
        return amounts
    beside = np.maximum(np.append(counts[1:], 0), np.append(0, counts[:-1]))
    is_spike = (counts >= _SPIKE * beside) & (counts >= max(len(amounts) / 100, _FEWEST_VALUES))
    return np.where(np.isin(amounts, values[is_spike]), np.nan, amounts)


def _slopes(given: Floats, target: Floats) -> Floats:
    known = ~np.isnan(target)
    centred = np.nan_to_num(given[known])
    centred -= centred.mean(axis=0)
    curvature = centred.T @ centred + _RIDGE * np.eye(given.shape[1])
    return np.asarray(np.linalg.solve(curvature, centred.T @ target[known]), float)

"""How a declared analysis steers sequential synthesis.

Its columns are drawn first and its outcome after its predictors, and every effect among them is
kept, clear or not. Each transform and interaction becomes one more predictor of the outcome.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from gatekeeper.plugin import Floats, Table
from gatekeeper.plugin.schema import DeclaredModel, Variable, parse

_LEVELS = 12  # the commonest labels of a variable
_PRODUCTS = 24  # of one interaction


@dataclass(frozen=True, repr=False)
class Regressor:
    """A product of variables, each as an amount or as the indicator of one of its levels."""

    name: str
    factors: tuple[tuple[Variable, float | None], ...]

    @property
    def columns(self) -> list[str]:
        return [name for variable, _ in self.factors for name in variable.columns]

    def of(self, table: Table) -> Floats:
        values = np.ones(len(table))
        for variable, level in self.factors:
            operand = parse(variable.text).operand(table)
            is_level = np.where(np.isnan(operand.values), np.nan, operand.values == level)
            with np.errstate(all="ignore"):
                values = values * (operand.amounts if level is None else is_level)
        return np.where(np.isfinite(values), values, np.nan)


@dataclass(frozen=True, repr=False)
class Steering:
    first: list[str]
    kept: dict[str, list[str]]  # for each column, the predictors whose effects it keeps
    regressors: dict[str, list[Regressor]]  # for each outcome

    @classmethod
    def of(cls, real: Table, models: Sequence[DeclaredModel]) -> "Steering":
        steering = cls([], {}, {})
        for model in models:
            names = [n for n in (*model.predictors, *model.outcomes[::-1]) if n in real.features]
            steering.first.extend(names)
            for name in names:
                steering.kept.setdefault(name, []).extend(names)
            regressors = [*_regressors(real, model)]
            for name in model.outcomes:
                steering.regressors.setdefault(name, []).extend(regressors)
                steering.kept.setdefault(name, []).extend(each.name for each in regressors)
        return steering


def _regressors(real: Table, model: DeclaredModel) -> Iterator[Regressor]:
    for number, term in enumerate(model.terms):
        is_column = len(term) == 1 and term[0].text.strip("`") in real.columns
        is_here = all(name in real.features for variable in term for name in variable.columns)
        if is_here and not (is_column and not term[0].as_labels):
            choices = product(*([(each, n) for n in _levels(real, each)] for each in term))
            for place, factors in enumerate(islice(choices, _PRODUCTS)):
                yield Regressor(f"\0{model.name} {number} {place}", factors)


def _levels(real: Table, variable: Variable) -> Sequence[float | None]:
    """All but the commonest, or None for an amount."""
    operand = parse(variable.text).operand(real)
    if operand.labels is None and not variable.as_labels:
        return [None]
    levels, counts = np.unique(operand.values[~np.isnan(operand.values)], return_counts=True)
    return list(levels[np.argsort(-counts, kind="stable")[1:_LEVELS]])

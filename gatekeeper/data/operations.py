"""What an expression's operators and functions do, to whole columns at once."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from gatekeeper.data.inference.cells import dates, numbers
from gatekeeper.data.inference.cells.labels import TRUTHS, counterparts
from gatekeeper.data.inference.cells.precision import canonical, numerals
from gatekeeper.data.inference.cells.raw import Cells
from gatekeeper.data.inference.cells.text import texts
from gatekeeper.data.table import Column, Floats, Table

ARITHMETIC: dict[type[ast.AST], np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
}
COMPARISONS: dict[type[ast.AST], np.ufunc] = {
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}


class MismatchError(Exception):
    """An operator was given labels where it needs numbers."""


@dataclass(frozen=True, eq=False)
class Operand:
    """Numbers, or places in `labels`. One value stands for every row."""

    values: Floats
    labels: tuple[str, ...] | None = None
    codes: tuple[float, ...] = ()
    is_literal: bool = False

    @classmethod
    def of_column(cls, table: Table, name: str) -> "Operand":
        column = table.columns[name]
        labels = None if column.is_numeric else tuple(table.frame[name].cat.categories)
        return cls(table.values(name), labels, column.codes)

    @classmethod
    def of_label(cls, label: str) -> "Operand":
        return cls(np.zeros(1), (label,), is_literal=True)

    @property
    def numbers(self) -> Floats:
        """A label counts as the number, date or truth that it spells. A code is itself."""
        if self.labels is None:
            return self.values
        spelt = (str(int(TRUTHS[x] == "true")) if x in TRUTHS else x for x in self.labels)
        cells = Cells(texts(spelt))
        meant = numbers.readings(cells, frozenset(), ".")[0].values
        if np.isnan(meant).all():
            meant = dates.readings(cells, frozenset(), dates.DAY_FIRST)[0].values
        if self.is_literal and np.isnan(meant).any():
            raise MismatchError("a label stands where a number or a date is needed.")
        return self._looked_up(meant)

    @property
    def amounts(self) -> Floats:
        """A code is no amount."""
        return np.where(np.isin(self.numbers, self.codes), np.nan, self.numbers)

    def places_in(self, labels: Sequence[str]) -> Floats:
        """-1 for a label that is not among them."""
        assert self.labels is not None
        return self._looked_up(counterparts(texts(self.labels), texts(labels)))

    def as_values_of(self, column: Column) -> Floats:
        """In the form of `Table.values`, with NaN for what the column has no label for."""
        if column.is_numeric:
            return self.numbers
        if self.labels is not None:
            places = self.places_in(column.labels)
            return np.where(places < 0, np.nan, places)
        meant = Operand(
            np.arange(len(column.labels), dtype=np.float64), tuple(column.labels)
        ).numbers
        places = np.full(len(self.values), np.nan)
        for place in np.flatnonzero(np.isin(meant, self.values)):
            places[self.values == meant[place]] = place
        return places

    def as_labels(self) -> "Operand":
        if self.labels is not None:
            return self
        distinct, at = np.unique(self.values, return_inverse=True)
        labels = tuple(numerals(distinct[~np.isnan(distinct)]).to_pylist())
        return Operand(np.where(np.isnan(self.values), np.nan, at), labels)

    def _looked_up(self, table: Any) -> Floats:
        rows = np.nan_to_num(self.values, nan=-1).astype(np.int64)
        return np.append(np.asarray(table, dtype=np.float64), np.nan)[rows]


def _known(result: Any, *inputs: Floats) -> Operand:
    unknown = reduce(np.logical_or, map(np.isnan, inputs), ~np.isfinite(result))
    return Operand(np.where(unknown, np.nan, result))


def calculate(operator: ast.operator, left: Operand, right: Operand) -> Operand:
    a, b = left.amounts, right.amounts
    return _known(ARITHMETIC[type(operator)](a, b), a, b)


def unary(operator: ast.unaryop, operand: Operand) -> Operand:
    if isinstance(operator, ast.Not):
        return Operand(1 - _truth(operand))
    return Operand(-operand.amounts if isinstance(operator, ast.USub) else operand.amounts)


def _truth(operand: Operand) -> Floats:
    return np.abs(np.sign(operand.amounts))


def connect(operator: ast.boolop, operands: Sequence[Operand]) -> Operand:
    """Three-valued: true or unknown is true, and false and unknown is false."""
    truths = np.array(np.broadcast_arrays(*map(_truth, operands)))
    decisive = float(isinstance(operator, ast.Or))
    otherwise = np.where(np.isnan(truths).any(axis=0), np.nan, 1 - decisive)
    return Operand(np.where((truths == decisive).any(axis=0), decisive, otherwise))


def compare(left: Operand, operator: ast.cmpop, rights: Sequence[Operand]) -> Operand:
    if isinstance(operator, ast.In | ast.NotIn):
        found = connect(ast.Or(), [compare(left, ast.Eq(), [right]) for right in rights])
        return found if isinstance(operator, ast.In) else unary(ast.Not(), found)
    (right,) = rights
    if not isinstance(operator, ast.Eq | ast.NotEq):
        a, b = canonical(left.amounts), canonical(right.amounts)
    elif left.labels is None or right.labels is None:
        a, b = canonical(left.numbers), canonical(right.numbers)
    else:
        left, right = (right, left) if left.is_literal else (left, right)
        a, b = left.values, right.places_in(left.labels or ())
    return _known(COMPARISONS[type(operator)](a, b), a, b)


def choose(test: Operand, yes: Operand, no: Operand) -> Operand:
    truth, labels = _truth(test), None
    if yes.labels is not None or no.labels is not None:
        yes, no = yes.as_labels(), no.as_labels()
        labels = tuple(sorted({*(yes.labels or ()), *(no.labels or ())}))
        yes, no = Operand(yes.places_in(labels)), Operand(no.places_in(labels))
    return Operand(_known(np.where(truth == 1, yes.values, no.values), truth).values, labels)


def _round(values: Floats, decimals: Any = 0.0) -> Floats:
    """Halves go away from zero, as in a spreadsheet."""
    scale = 10.0**decimals
    return np.asarray(np.trunc(canonical(values * scale) + np.copysign(0.5, values)) / scale)


_ONE, _SEVERAL = range(1, 2), range(2, 1000)
FUNCTIONS: dict[str, tuple[range, Callable[..., Any]]] = {
    "abs": (_ONE, np.abs),
    "blank": (_ONE, np.isnan),
    "ceil": (_ONE, np.ceil),
    "exp": (_ONE, np.exp),
    "floor": (_ONE, np.floor),
    "log": (_ONE, np.log),
    "log10": (_ONE, np.log10),
    "max": (_SEVERAL, lambda *values: reduce(np.maximum, values)),
    "min": (_SEVERAL, lambda *values: reduce(np.minimum, values)),
    "round": (range(1, 3), _round),
    "sqrt": (_ONE, np.sqrt),
}


def call(name: str, arguments: Sequence[Operand]) -> Operand:
    inputs = (argument.values if name == "blank" else argument.amounts for argument in arguments)
    return _known(FUNCTIONS[name][1](*inputs))

"""One cell at a time: it repeats a value that its row already knows, or is drawn from a tree.

A tree cannot say "the same as at the last visit", or "the day of randomisation".
"""

from collections.abc import Sequence

import numpy as np

from gatekeeper.plugin import Column, ColumnType, Floats, Ints, Table
from gatekeeper_plugins.synthesizers.linked.drift import DriftingTree
from gatekeeper_plugins.synthesizers.linked.partial_table import AUXILIARY, Values, table_of
from gatekeeper_plugins.synthesizers.sequential.tree import Tree

DRAWN = -1
_LEAST_REPEATS = 0.04  # the share of cells that a source explains, beyond chance
_LEAST_RATIO = 2  # times as often as chance. Among a few labels a tree does as well.
_SAMPLE = 5000


class CellModel:
    """Every other column of `real` is a predictor. What it draws are real values: protect them."""

    def __init__(self, tree: Tree, real: Table, column: str, sources: Sequence[str]) -> None:
        values = real.values(column)
        self.sources = repeated(values, {name: real.values(name) for name in sources})
        choice = np.full(len(real), len(self.sources), dtype=float)
        for number, name in reversed(list(enumerate(self.sources))):
            choice[real.values(name) == values] = number
        is_drawn = choice == len(self.sources)
        rest = real.take(is_drawn) if self.sources and is_drawn.any() else real
        self.tree = DriftingTree(tree, rest, column)
        if self.sources:
            labels = tuple(f"{number:03}" for number in range(len(self.sources) + 1))
            chosen = Column(AUXILIARY, ColumnType.CATEGORY, labels=labels)
            cells = table_of({AUXILIARY: chosen}, {AUXILIARY: choice}, real.person).frame[AUXILIARY]
            lesson = real.select(real.columns.keys() - {column}).with_column(chosen, cells.array)
            self.chooser = DriftingTree(tree, lesson, AUXILIARY)

    def draw(self, given: Values, rows: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """The values, and for each its place in `sources`, or DRAWN."""
        values, origin = self.tree.draw(given, rows, rng), np.full(rows, DRAWN)
        choice = self.chooser.draw(given, rows, rng) if self.sources else origin
        for number, name in enumerate(self.sources):
            repeats = (choice == number) & ~np.isnan(given[name])
            values[repeats], origin[repeats] = given[name][repeats], number
        return values, origin


def repeated(values: Floats, candidates: Values) -> list[str]:
    """The candidates that the values often equal, each for cells that the others leave over."""
    step = 1 + len(values) // _SAMPLE
    values = values[::step]
    left, shuffled = ~np.isnan(values), np.roll(values, len(values) // 2)
    others, found = {name: cells[::step] for name, cells in candidates.items()}, []
    known = max(left.sum(), 1)

    def gain(name: str) -> float:
        equal, by_chance = ((others[name] == each)[left].sum() for each in (values, shuffled))
        return float(equal - by_chance) / known if equal >= _LEAST_RATIO * by_chance + 5 else 0.0

    while others and gain(best := max(others, key=gain)) >= _LEAST_REPEATS:
        found.append(best)
        left &= others.pop(best) != values
    return found

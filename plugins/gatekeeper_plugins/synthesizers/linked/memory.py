"""What a history remembers of a column, and the labels that no one has twice."""

from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Column, Floats, Ints, Mask, Table
from gatekeeper_plugins.synthesizers.linked.cells import CellModel
from gatekeeper_plugins.synthesizers.linked.partial_table import Values
from gatekeeper_plugins.synthesizers.sequential.tree import Tree

_KEPT = 0.7  # the weight of the past in a running level
_TALLIED = 12  # labels
_MANY = 30  # rows of a label, of which at most one is a person's second
_TRIES = 5


@dataclass(frozen=True, repr=False)
class Memory:
    """What a history keeps of a column: a number's running level, or each label's tally."""

    labels: Floats | None

    @classmethod
    def of(cls, column: Column, real: Floats) -> "Memory":
        if column.is_numeric:
            return cls(None)
        labels, counts = np.unique(real[~np.isnan(real)], return_counts=True)
        return cls(labels[np.argsort(-counts, kind="stable")[:_TALLIED]])

    @property
    def empty(self) -> Floats:
        return np.array([np.nan]) if self.labels is None else np.zeros(len(self.labels))

    def after(self, kept: Floats, now: Floats) -> Floats:
        if self.labels is not None:
            return np.asarray(kept + (self.labels[:, None] == now))
        blend = _KEPT * kept + (1 - _KEPT) * now
        return np.where(np.isnan(blend), np.fmax(now, kept), blend)


@dataclass(frozen=True, repr=False)
class SingleLabels:
    """Such as a first diagnosis, or the end of a trial. A tree would hand some people two."""

    labels: Floats  # those that the memory tallies, with NaN for one that people repeat
    others: CellModel | None  # draws only labels that people repeat, if most rows have one

    @classmethod
    def of(
        cls, tree: Tree, lesson: Table, name: str, memory: Memory, tallies: Floats
    ) -> "SingleLabels | None":
        if memory.labels is None:
            return None
        has = memory.labels[:, None] == lesson.values(name)
        rows, seconds = has.sum(axis=1), (has & (tallies > 0)).sum(axis=1)
        if not (is_single := (rows >= _MANY) & (seconds <= rows / _MANY)).any():
            return None
        rest = ~has[is_single].any(axis=0)
        others = CellModel(tree, lesson.take(rest), name, ()) if rest.mean() > 0.5 else None
        return cls(np.where(is_single, memory.labels, np.nan), others)

    def redraw(
        self,
        model: CellModel,
        given: Values,
        tallies: Floats,
        drawn: tuple[Floats, Ints],
        rng: np.random.Generator,
    ) -> None:
        """Change, in what `model` has drawn, each label that its person has had already."""
        values, origin = drawn
        for each in filter(None, (*[model] * _TRIES, self.others)):
            if len(rows := np.flatnonzero(self._repeats(tallies, values))):
                own = {name: cells[rows] for name, cells in given.items()}
                values[rows], origin[rows] = each.draw(own, len(rows), rng)

    def _repeats(self, tallies: Floats, values: Floats) -> Mask:
        return np.asarray(((self.labels[:, None] == values) & (tallies > 0)).any(axis=0))

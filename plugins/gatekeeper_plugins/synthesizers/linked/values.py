"""A child's values, each drawn given the parent, the row's earlier columns, and earlier rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gatekeeper.plugin import BLANK, Column, Floats, Ints
from gatekeeper_plugins.longitudinal.histories import opens, places
from gatekeeper_plugins.synthesizers.linked.drift import DriftingTree
from gatekeeper_plugins.synthesizers.linked.partial_table import PartialTable, counter
from gatekeeper_plugins.synthesizers.rarity import conceal

_KEPT = 0.7  # the weight of the past in a running level
_TALLIED = 12  # labels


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


def draw_in_sequence(
    sheet: PartialTable,
    column: Column,
    real: Floats,
    parents: tuple[Ints, Ints],
    kind: str | None,
    rng: np.random.Generator,
) -> Floats:
    """Add the column to the sheet, and its last value too, so that the next can follow a change.

    Each kind of a table in long form has models of its own, and sees the value in the row above.
    """
    real_kind, made_kind = (
        np.nan_to_num(side[kind], nan=BLANK) if kind else np.zeros(len(parent))
        for side, parent in zip((sheet.real, sheet.made), parents, strict=True)
    )
    made, made_last = np.full(len(made_kind), np.nan), np.full(len(made_kind), np.nan)
    real_last = np.full(len(real), np.nan)
    for label in np.intersect1d(real_kind, made_kind):
        ours, theirs = np.flatnonzero(real_kind == label), np.flatnonzero(made_kind == label)
        part = sheet.take(ours, theirs)
        if kind:
            above = (
                _above(real, parents[0], real_kind, ours),
                _above(made, parents[1], made_kind, theirs),
            )
            part.add(replace(column, name="\0above"), *above)
        found = _draw_runs(part, column, real[ours], (parents[0][ours], parents[1][theirs]), rng)
        made[theirs], real_last[ours], made_last[theirs] = found
    sheet.add(replace(column, name=f"\0last {column.name}"), real_last, made_last)
    sheet.add(column, real, made)
    return made


def _above(values: Floats, parent: Ints, kind: Floats, rows: Ints) -> Floats:
    """Only of an earlier kind, since the later ones are not yet drawn."""
    is_known = (rows > 0) & (parent[rows - 1] == parent[rows]) & (kind[rows - 1] < kind[rows])
    return np.where(is_known, values[rows - 1], np.nan)


def _draw_runs(
    sheet: PartialTable,
    column: Column,
    real: Floats,
    parents: tuple[Ints, Ints],
    rng: np.random.Generator,
) -> tuple[Floats, Floats, Floats]:
    """The synthetic values, and each real and synthetic row's last value."""
    memory = Memory.of(column, real)
    _, real_past = _unroll(parents[0], memory, lambda rows, _: real[rows])
    lags = [
        replace(column, name="\0last"),
        *(counter(f"kept {n}") for n in range(len(memory.empty))),
    ]
    lesson = sheet.real_table([*zip(lags, real_past, strict=True), (column, real)])
    real_first, first = map(opens, parents)
    opening = going_on = DriftingTree(sheet.tree, lesson.take(real_first), column.name)
    if not real_first.all():
        going_on = DriftingTree(sheet.tree, lesson.take(~real_first), column.name)

    def drawn(rows: Ints, past: Floats) -> Floats:
        given = {name: values[rows] for name, values in sheet.made.items()}
        given |= {lag.name: values for lag, values in zip(lags, past, strict=True)}
        return (opening if first[rows[0]] else going_on).draw(given, len(rows), rng)

    made, made_past = _unroll(parents[1], memory, drawn)
    return conceal(lesson, column.name, made, rng), real_past[0], made_past[0]


def _unroll(
    parent: Ints, memory: Memory, value_at: Callable[[Ints, Floats], Floats]
) -> tuple[Floats, Floats]:
    """Step through every parent's first row, then every second, and so on.

    Gives the values and their past: a line for the last value, and then those of the memory.
    """
    depth = places(opens(parent))
    steps = np.split(np.argsort(depth, kind="stable"), np.bincount(depth).cumsum()[:-1])
    values = np.empty(len(depth))
    past = np.append(np.nan, memory.empty)[:, None].repeat(len(depth), axis=1)
    for number, rows in enumerate(steps):
        if number:
            last = values[rows - 1]
            past[:, rows] = np.vstack([last, memory.after(past[1:, rows - 1], last)])
        values[rows] = value_at(rows, past[:, rows])
    return values, past

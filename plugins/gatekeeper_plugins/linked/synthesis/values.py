"""A child's values, each drawn given the parent, the row's earlier columns, and earlier rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gatekeeper.plugin import Column, Floats, Ints
from gatekeeper_plugins.linked.histories import opens, places, previous_rows
from gatekeeper_plugins.linked.synthesis.sheet import Sheet
from gatekeeper_plugins.synthesizers.rarity import conceal

_MEMORY = 0.7  # the weight of the past in a running level


@dataclass(frozen=True, repr=False)
class Lineage:
    """Rows in order of parent and time."""

    parent: Ints
    kind: Ints | Floats

    @cached_property
    def steps(self) -> list[Ints]:
        """Every parent's first row, then every second row, and so on."""
        depth = places(opens(self.parent))
        return np.split(np.argsort(depth, kind="stable"), np.bincount(depth).cumsum()[:-1])

    @cached_property
    def earlier(self) -> tuple[Ints, Ints]:
        """The row before, and the last of the same kind."""
        return previous_rows(self.parent, self.parent), previous_rows(self.parent, self.kind)

    def unroll(self, value_at: Callable[[Ints, Sequence[Floats]], Floats]) -> tuple[Floats, Floats]:
        """Step through the rows. Gives their values, and what was known of the past at each."""
        size, (before, alike) = len(self.parent), self.earlier
        values, level = np.full((2, size + 1), np.nan)
        past = np.empty((len(_PAST), size))
        for rows in self.steps:
            past[:, rows] = known = values[before[rows]], values[alike[rows]], level[alike[rows]]
            values[rows] = now = value_at(rows, known)
            blend = _MEMORY * known[2] + (1 - _MEMORY) * now
            level[rows] = np.where(np.isnan(blend), np.fmax(now, known[2]), blend)
        return values[:-1], past


_PAST = ("before", "last alike", "level")


def draw_in_sequence(
    sheet: Sheet,
    column: Column,
    real: Floats,
    lineages: tuple[Lineage, Lineage],
    rng: np.random.Generator,
) -> Floats:
    """Add the column to the sheet, and its last value too, so that the next can follow a change."""
    lags = [replace(column, name=f"\0{past} {column.name}") for past in _PAST]
    # A running level of labels means nothing, and with one kind the row before is the last alike.
    used = [not np.array_equal(*lineages[0].earlier), True, column.is_numeric]
    _, real_past = lineages[0].unroll(lambda rows, _: real[rows])
    known = [(lag, past) for lag, past, use in zip(lags, real_past, used, strict=True) if use]
    lesson = sheet.real_table([*known, (column, real)])
    fitted = sheet.tree.fit(lesson, column.name, [n for n in lesson.columns if n != column.name])

    def drawn(rows: Ints, past: Sequence[Floats]) -> Floats:
        given = {name: values[rows] for name, values in sheet.made.items()}
        given |= {lag.name: values for lag, values in zip(lags, past, strict=True)}
        return fitted.draw(given, len(rows), rng)

    made, made_past = lineages[1].unroll(drawn)
    sheet.add(lags[1], real_past[1], made_past[1])
    sheet.add(column, real, conceal(lesson, column.name, made, rng))
    return sheet.made[column.name]

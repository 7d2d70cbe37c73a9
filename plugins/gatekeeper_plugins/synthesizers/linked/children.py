"""One child table: how many events each parent has, when they are, and what their rows hold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gatekeeper.plugin import Column, ColumnModel, ColumnType, Floats, Ints
from gatekeeper.plugin.links import Ordering
from gatekeeper_plugins.longitudinal.histories import History, opens, places
from gatekeeper_plugins.synthesizers.linked.events import draw_event_times
from gatekeeper_plugins.synthesizers.linked.partial_table import (
    Pair,
    PartialTable,
    Rows,
    auxiliary,
)
from gatekeeper_plugins.synthesizers.linked.schedule import add_schedule
from gatekeeper_plugins.synthesizers.linked.times import EXTENT, Timeline, add_distances

_KINDS = 8


@dataclass(frozen=True, repr=False)
class Drawn:
    """A table's synthetic rows, beside the real ones that were learnt from."""

    sheet: PartialTable
    position: Ints  # of each real row in its table
    parent: Ints  # each synthetic row's, in the parent's sheet, or -1
    own: tuple[str, ...]  # the table's own columns in the sheet

    def keeping(self, rows: Ints) -> "Drawn":
        return replace(self, sheet=self.sheet.take(slice(None), rows), parent=self.parent[rows])


def draw_rows(
    real: History,
    real_owner: Ints,
    owners: PartialTable,
    orderings: Sequence[Ordering],
    dates: ColumnModel | None,
    rng: np.random.Generator,
) -> tuple[PartialTable, Ints, Rows]:
    """The rows with their times, each one's owner, and each one's event.

    `real_owner` is each real row's place in `owners`, in order. The count is added to `owners`.
    """
    name, table = real.rows.schema.order, real.shape.table
    _add_kinds(owners, real, real_owner, rng)
    if name not in real.rows.numeric or not real.is_timed:
        sheet, owner = _spread(owners, real_owner, f"{table} rows", rng)
        return sheet, owner, (real_owner, owner)
    order, opening = real.rows.columns[name], opens(real_owner, real.time)
    time, real_event = real.time[opening], np.cumsum(opening) - 1
    _add_periods(owners, order, time, real_owner[opening], orderings)
    events, owner = _spread(owners, real_owner[opening], f"{table} events", rng)
    add_schedule(
        events, real.rows.take(opening), real.shape.columns, (real_owner[opening], owner), rng
    )
    made = draw_event_times(
        events, order, time, (real_owner[opening], owner), orderings, dates, rng
    )
    kept = np.flatnonzero(~np.isinf(made))
    events, owner, made = events.take(slice(None), kept), owner[kept], made[kept]
    if np.isnan(time).any():
        made[events.count("undated", np.isnan(time).astype(np.int64), rng) > 0] = np.nan
    _add_time(events, order, (time, made), (real_owner[opening], owner), orderings)
    _add_extent(owners, table, order, (time, made), (real_owner[opening], owner))
    sheet, event = _spread(events, real_event, f"{table} rows", rng)
    return sheet, owner[event], (real_event, event)


def _spread(
    owners: PartialTable, real_owner: Ints, name: str, rng: np.random.Generator
) -> tuple[PartialTable, Ints]:
    """Draw how many rows each owner has. Gives a sheet of those rows, and each one's owner."""
    real_counts = np.bincount(real_owner, minlength=len(owners.real_person))
    if (real_counts == 1).all():
        return owners.take(slice(None), slice(None)), np.arange(len(owners.made_person))
    counts = owners.count(name, real_counts, rng)
    owner = np.repeat(np.arange(len(counts)), counts)
    sheet = owners.take(real_owner, owner)
    real_place, place = places(opens(real_owner)), places(opens(owner))
    sheet.add(auxiliary(f"{name} before"), real_place, place)
    sheet.add(
        auxiliary(f"{name} left"), real_counts[real_owner] - real_place, counts[owner] - place
    )
    return sheet, owner


def _add_kinds(
    owners: PartialTable, real: History, real_owner: Ints, rng: np.random.Generator
) -> None:
    """Whether an owner has each common kind of row at all is drawn once, and not row by row."""
    rows = np.bincount(real.kind) if real.shape.kind else np.zeros(0)
    has_rows = len(np.unique(real_owner))
    for kind in np.argsort(-rows, kind="stable")[:_KINDS]:
        has = np.bincount(real_owner[real.kind == kind], minlength=len(owners.real_person)) > 0
        if owners.tree.leaf <= has.sum() <= has_rows - owners.tree.leaf:
            owners.draw(auxiliary(f"{real.shape.table} has {kind}"), has.astype(np.int64), rng)


def _add_periods(
    owners: PartialTable, order: Column, time: Floats, owner: Ints, orderings: Sequence[Ordering]
) -> None:
    """How many events there are depends on how long the parent lasts, which no tree can see."""
    if order.type is not ColumnType.DATE:
        return
    first = np.full(len(owners.real_person), np.nan)
    first[owner[::-1]] = time[::-1]
    line = Timeline(owners, order, first, orderings)
    for *_, anchor in line.anchors(~np.isnan(first)):
        if anchor is not None:
            add_distances(owners, line, (slice(None), slice(None)), anchor)
        return


def _add_extent(owners: PartialTable, table: str, order: Column, times: Pair, rows: Rows) -> None:
    """When each owner's events begin and how long they last, for the tables that follow."""
    firsts, lasts = [], []
    for time, owner, side in zip(
        times, rows, (owners.real_person, owners.made_person), strict=True
    ):
        ends = pd.Series(time).groupby(owner).agg(["min", "max"]).reindex(range(len(side)))
        firsts.append(ends["min"].to_numpy())
        lasts.append(ends["max"].to_numpy())
    owners.add(replace(order, name=f"{EXTENT}begin of {table}"), *firsts)
    owners.add(replace(order, name=f"{EXTENT}end of {table}"), *lasts)
    owners.add(auxiliary(f"{table} length", None), *map(np.subtract, lasts, firsts))


def _add_time(
    events: PartialTable, order: Column, times: Pair, owners: Rows, orderings: Sequence[Ordering]
) -> None:
    """With the gaps on either side, and the distances to related times."""
    line = Timeline(events, order, times[0], orderings)
    if line.is_date:
        ticks = line.ticks(times[0]), line.ticks(times[1])
        add_distances(events, line, (slice(None), slice(None)), ticks)
    events.add(order, *times)
    real, made = (
        np.where(opens(owner), np.nan, time - np.roll(time, 1))
        for time, owner in zip(times, owners, strict=True)
    )
    events.add(auxiliary("gap", None), real, made)
    events.add(auxiliary("next gap", None), np.roll(real, -1), np.roll(made, -1))

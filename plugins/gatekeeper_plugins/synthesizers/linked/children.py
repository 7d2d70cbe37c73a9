"""One child table: how many events each parent has, when they are, and what their rows hold."""

from dataclasses import dataclass, replace

import numpy as np

from gatekeeper.plugin import Column, ColumnModel, Floats, Ints
from gatekeeper_plugins.longitudinal.histories import History, opens, places
from gatekeeper_plugins.synthesizers.linked.dates import HiddenMarkov
from gatekeeper_plugins.synthesizers.linked.partial_table import PartialTable, counter
from gatekeeper_plugins.synthesizers.linked.values import draw_in_sequence
from gatekeeper_plugins.synthesizers.rarity import conceal


@dataclass(frozen=True, repr=False)
class Drawn:
    """A table's synthetic rows, beside the real ones that were learnt from."""

    sheet: PartialTable
    position: Ints  # of each real row in its table
    parent: Ints  # each synthetic row's, in the parent's sheet
    values: dict[str, Floats]
    order: Column | None = None  # in the sheet, where the rows are dated


def draw_children(
    real: History, real_parent: Ints, parents: Drawn, dates: ColumnModel, rng: np.random.Generator
) -> Drawn:
    """`real_parent` is each real row's place in the parents' sheet, or -1 to leave it out."""
    kept = np.argsort(real_parent, kind="stable")[np.count_nonzero(real_parent < 0) :]
    real = History(real.shape, real.rows.take(kept), real.time[kept], real.position[kept])
    real_parent, name = real_parent[kept], real.rows.schema.order
    order = real.rows.columns[name] if name in real.rows.numeric and real.is_timed else None
    opening = opens(real_parent, real.time if order else np.arange(len(kept)))
    sheet, parent = _spread(parents.sheet, real_parent[opening], f"{real.shape.table} events", rng)
    sheet = sheet.as_ancestry()
    if order:
        owners = real_parent[opening], parent
        origins = _origins(parents, order, owners)
        _date(sheet, order, real.time[opening], owners, origins, dates, rng)
        sheet, event = _spread(sheet, np.cumsum(opening) - 1, f"{real.shape.table} rows", rng)
        parent = parent[event]
    values = _values(sheet, real, (real_parent, parent), order, rng)
    return Drawn(sheet, real.position, parent, values, order)


def _spread(
    owners: PartialTable, real_owner: Ints, name: str, rng: np.random.Generator
) -> tuple[PartialTable, Ints]:
    """Draw how many rows each owner has. Gives a sheet of those rows, and each one's owner."""
    real_counts = np.bincount(real_owner, minlength=len(owners.real_person))
    counts = owners.count(name, real_counts, rng)
    owner = np.repeat(np.arange(len(counts)), counts)
    sheet = owners.take(real_owner, owner)
    real_place, place = places(opens(real_owner)), places(opens(owner))
    sheet.add(counter(f"{name} before"), real_place, place)
    sheet.add(counter(f"{name} left"), real_counts[real_owner] - real_place, counts[owner] - place)
    return sheet, owner


def _origins(parents: Drawn, order: Column, owners: tuple[Ints, Ints]) -> list[Floats]:
    """A dated parent's children are dated from it."""
    if parents.order is None or parents.order.type is not order.type:
        return [np.zeros(len(owner)) for owner in owners]
    sides = (side[parents.order.name] for side in (parents.sheet.real, parents.sheet.made))
    return [time[owner] for time, owner in zip(sides, owners, strict=True)]


def _date(
    events: PartialTable,
    order: Column,
    real: Floats,
    owners: tuple[Ints, Ints],
    origins: list[Floats],
    dates: ColumnModel,
    rng: np.random.Generator,
) -> None:
    """Add each event's time, and the gap before it."""
    lesson = events.real_table([(order, real - origins[0])])
    dated = replace(lesson, person=owners[0]).take(~np.isnan(lesson.values(order.name)))
    made = dates.draw(dated, order.name, replace(events.made_table(), person=owners[1]), rng)
    if not isinstance(dates, HiddenMarkov):  # whose times are sums, and so no donor's
        made = conceal(lesson, order.name, made, rng)
    made = made[np.lexsort([made, owners[1]])] + origins[1]
    if np.isnan(real).any():
        made[events.count("undated", np.isnan(real).astype(np.int64), rng) > 0] = np.nan
    events.add(order, real, made)
    gaps = (
        np.where(opens(owner), np.nan, time - np.roll(time, 1))
        for time, owner in zip((real, made), owners, strict=True)
    )
    events.add(counter("gap"), *gaps)


def _values(
    sheet: PartialTable,
    real: History,
    parents: tuple[Ints, Ints],
    order: Column | None,
    rng: np.random.Generator,
) -> dict[str, Floats]:
    rows, kind = real.rows, real.shape.kind
    values = {order.name: sheet.made[order.name]} if order else {}
    for name in (rows.schema.order, kind, *real.shape.columns):
        if name not in rows.features or name in values or name in rows.schema.derived:
            continue
        is_offset = order is not None and real.is_further_date(name)
        known = real.values(name) if is_offset else rows.values(name)
        by = kind if kind in values else None
        made = draw_in_sequence(sheet, rows.columns[name], known, parents, by, rng)
        values[name] = made + values[order.name] if order and is_offset else made
    return values

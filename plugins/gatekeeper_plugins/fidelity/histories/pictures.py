"""Counts, means and totals by group, and a few synthetic people's timelines."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gatekeeper.exhibits import Bars, Side, Timelines
from gatekeeper.plugin import ColumnType, Estimate, Floats, Group, Mask, Study, Table
from gatekeeper.stats import Z95
from gatekeeper_plugins.longitudinal.families import Family, by_person
from gatekeeper_plugins.longitudinal.histories import history
from gatekeeper_plugins.longitudinal.shapes import Shape

GROUPINGS, MOST_GROUPS = 2, 7
TIMELINES = 8


@dataclass(frozen=True, repr=False)
class _Ratio:
    """A figure that is one sum over people divided by another, as each person's part in both."""

    above: Floats
    below: Floats
    rows: Floats  # behind each person's part
    of_everyone: bool = False  # whether the divisor takes in the people outside a group

    def within(self, group: Mask) -> Estimate:
        above, below = self.above * group, self.below * (group | self.of_everyone)
        value = above.sum() / (below.sum() or 1)
        margin = Z95 * np.hypot.reduce(above - value * below, initial=0) / (below.sum() or 1)
        people = int(np.count_nonzero(self.rows[group]) or group.sum())
        return Estimate(value, value - margin, value + margin, out_of=people)


def by_group(study: Study, shape: Shape, about: str) -> Iterator[Bars]:
    sides = {
        side: by_person(study.real, dataset, shape)
        for side, dataset in ((Side.REAL, study.real), (Side.SYNTHETIC, study.release))
    }
    real = sides[Side.REAL]
    ratios = {side: _ratios(family, len(real.parents)) for side, family in sides.items()}
    groups = _groups(real.parents)
    for title in ratios[Side.REAL] if groups else ():
        yield Bars(
            title=f"{title}, by group",
            how_to_read="Each group’s two bars should be about equally long. Counts and totals are "
            "scaled to the source’s number of people.",
            group=Group.FIDELITY,
            about=about,
            table=shape.table,
            axis=title,
            bars={
                label: {
                    side: ratios[side][title].within(family.parents.values(name) == value)
                    for side, family in sides.items()
                }
                for label, (name, value) in groups.items()
            },
        )


def timelines(study: Study, shape: Shape, about: str) -> Iterator[Timelines]:
    events = history(study.release, shape)
    order, person = events.rows.schema.order, events.person[events.opens_event]
    if order not in events.rows.features or not len(person):
        return
    people = study.rng("timelines").permutation(np.unique(person))[:TIMELINES]
    times = [events.time[events.opens_event][person == one] for one in people]
    unit = "days" if events.rows.columns[order].type is ColumnType.DATE else order
    yield Timelines(
        title="Timelines of synthetic people",
        how_to_read="Each line is a synthetic person, picked at random, and each mark an event.",
        group=Group.FIDELITY,
        about=about,
        table=shape.table,
        axis=f"Time since the first event ({unit})",
        people=[time - time[0] for time in times],
    )


def _groups(parents: Table) -> dict[str, tuple[str, float]]:
    """The groups of the first columns that have few values: each one's column and value."""
    groups = {}
    held = {name: parents.values(name) for name in parents.features}
    distinct = {name: np.unique(values[~np.isnan(values)]) for name, values in held.items()}
    few = [name for name, values in distinct.items() if 1 < len(values) <= MOST_GROUPS]
    for name in sorted(few, key=lambda name: parents.columns[name].is_numeric)[:GROUPINGS]:
        column = parents.columns[name]
        for value in distinct[name]:
            label = f"{value:g}" if column.is_numeric else column.spellings[int(value)]
            groups[f"{name}: {label}"] = name, float(value)
    return groups


def _ratios(family: Family, real_people: int) -> dict[str, _Ratio]:
    rows, shape, people = family.children.rows, family.children.shape, len(family.parents)
    ones, sizes = np.ones(people), family.sizes.astype(float)
    ratios = {
        "Number of rows": _Ratio(sizes, ones / real_people, sizes, of_everyone=True),
        "Mean rows for each person": _Ratio(sizes, ones, sizes),
    }
    # In long form a column mixes units, so its mean and total say nothing.
    amounts = [n for n in shape.columns if rows.columns[n].is_numeric and not shape.kind]
    amounts = [name for name in amounts if rows.columns[name].type is not ColumnType.DATE]
    for name in sorted(amounts, key=lambda n: rows.columns[n].type is ColumnType.INTEGER)[:1]:
        values = rows.amounts(name)
        total, count = (
            np.bincount(family.parent + 1, weights, people + 1)[1:].astype(float)
            for weights in (np.nan_to_num(values), ~np.isnan(values))
        )
        ratios[f"Mean {name}"] = _Ratio(total, count, count)
        ratios[f"Total {name}"] = _Ratio(total, ones / real_people, count, of_everyone=True)
    return ratios

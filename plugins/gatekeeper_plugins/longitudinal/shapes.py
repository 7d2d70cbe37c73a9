"""Which tables hold histories, and what their columns are for. Settled on the real data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gatekeeper.plugin import ColumnType, Dataset, Floats, Table, shared
from gatekeeper.plugin.links import listed, time_columns

MOST = 0.5
NEARLY_ALL = 0.99
_SAMPLE = 200_000  # rows, about, from which the kind is told


@dataclass(frozen=True)
class Shape:
    """A table in which a person may have several rows: a child, or one long table."""

    table: str
    columns: tuple[str, ...]  # what is recorded at each event, besides its time and its kind
    kind: str | None  # in long form, the column that names what a row's numbers are


@shared
def shapes(real: Dataset) -> tuple[Shape, ...]:
    return tuple(
        _shape(real, table)
        for table in real.tables.values()
        if len(table) and (table.schema.parent or table.people < len(table))
    )


@shared
def traits(real: Dataset) -> tuple[str, ...]:
    """The columns of the first table that describe a person, not an event."""
    root = real.root
    if root.people == len(root):
        return tuple(root.features)
    names = [name for name in root.features if name != root.schema.order]
    repeated = root.take(np.bincount(root.person)[root.person] > 1)
    distinct = repeated.frame[names].groupby(repeated.person).nunique(dropna=False)
    return tuple(name for name in names if (distinct[name] == 1).mean() >= NEARLY_ALL)


@shared
def counters(real: Dataset, name: str) -> tuple[str, ...]:
    """The columns that number each parent's rows, such as `visit_no`, and say nothing else."""
    table = real.tables[name]
    link, key = table.schema.parent, listed(table.schema.key)
    parent = real.parent_rows(name) if link else table.person
    found = []
    for column in table.numeric if table.people < len(table) else ():
        values = table.values(column)
        if table.columns[column].type is not ColumnType.INTEGER or (
            link and column in link.columns
        ):
            continue
        if column in key and column.lower().endswith("seq"):
            found.append(column)
        elif np.fmin.reduce(values) == 1 and np.nanmax(values) <= np.bincount(parent + 1).max():
            place = pd.Series(values).groupby(parent).rank(method="first")
            found += [column] if np.mean(place == values) >= NEARLY_ALL else []
    return tuple(found)


def parent_of(dataset: Dataset, table: Table) -> Table | None:
    """None too where the parent table is not released."""
    return dataset.tables.get(table.schema.parent.table) if table.schema.parent else None


def times(dataset: Dataset, table: Table) -> Floats:
    """When each row happened, or NaN. A row without a time of its own has its parent's."""
    order, parent = table.schema.order, parent_of(dataset, table)
    if order in table.features:
        return table.amounts(order)
    if parent is None:
        return np.full(len(table), np.nan)
    return np.append(times(dataset, parent), np.nan)[dataset.parent_rows(table.name)]


def _shape(real: Dataset, table: Table) -> Shape:
    link = table.schema.parent
    apart = {table.schema.order, *counters(real, table.name), *(link.columns if link else ())}
    apart |= {*traits(real)} if table is real.root else set()
    names = [name for name in table.features if name not in apart]
    kind = _kind(table.select(names), times(real, table))
    return Shape(table.name, tuple(name for name in names if name != kind), kind)


def _kind(table: Table, time: Floats) -> str | None:
    """A label that tells simultaneous rows apart, or that settles the size of the numbers."""
    amounts = [name for name in table.numeric if name not in time_columns(table)]
    amounts = [name for name in amounts if table.frame[name].max() > table.frame[name].min()]
    if not amounts or not table.categorical:
        return None
    if len(table) > _SAMPLE:
        some = table.person % (1 + len(table) // _SAMPLE) == table.person[0] % (
            1 + len(table) // _SAMPLE
        )
        table, time = table.take(some), time[some]
    moments = pd.DataFrame({"person": table.person, "time": time}).dropna()
    crowded = moments.duplicated().sum()
    ranks = table.frame[amounts].rank(pct=True).reset_index(drop=True).fillna(0)

    def explained(name: str) -> float:
        labels = table.labels(name)
        if len(table.columns[name].labels) > len(table) / 10:
            return 0.0  # so many labels would explain anything
        between = ranks.groupby(labels).transform("mean").var(ddof=0).sum()
        share = float(between / max(ranks.var(ddof=0).sum(), 1e-12))
        if crowded < len(table) / 5:
            return share
        still = moments.assign(kind=labels[moments.index]).duplicated().sum()
        return max(share, float(1 - still / crowded))

    shares = {name: explained(name) for name in table.categorical}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] > MOST else None

"""Each parent's children as a few numbers, so that a whole history fits in one row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from gatekeeper.plugin import Column, ColumnType, Dataset, Floats, Ints, Table, shared
from gatekeeper.plugin.synthesis import pooled
from gatekeeper.stats import commonest
from gatekeeper_plugins.longitudinal.families import Family
from gatekeeper_plugins.longitudinal.histories import History, history
from gatekeeper_plugins.longitudinal.ranks import BLANK_PLACE, ranked_by_kind
from gatekeeper_plugins.longitudinal.shapes import Shape

KINDS, LABELS = 6, 5  # the commonest, which get summaries of their own
MOST = 100  # summaries of one table


@dataclass(frozen=True, repr=False)
class ChildSummary:
    of: str  # the column, or the table itself for the number of its rows
    values: Floats


@shared
def ranks(real: Dataset, dataset: Dataset, shape: Shape, name: str) -> Floats:
    """Each row's place among the real values of its kind, or NaN."""
    ours, theirs = history(real, shape), history(dataset, shape)
    known = ~np.isnan(ours.values(name))
    real_values, real_kind = ours.values(name)[known], ours.kind[known]
    place = ranked_by_kind(real_values, real_kind, theirs.values(name), theirs.kind).place
    return np.where(place == BLANK_PLACE, np.nan, place)


def common_labels(real: Dataset, dataset: Dataset, shape: Shape, name: str, keep: int) -> Ints:
    """Each row's rank among the commonest real labels. Those too rare to release count as one."""
    return commonest(_pooled(real, real, shape), _pooled(real, dataset, shape), name, keep)


@shared
def _pooled(real: Dataset, dataset: Dataset, shape: Shape) -> Table:
    return pooled(real.tables[shape.table], history(dataset, shape).rows)


def mean_by(owner: Ints, values: Floats, owners: int) -> Floats:
    """Without NaN and owner -1. An owner of nothing gets NaN."""
    known = ~np.isnan(values) & (owner >= 0)
    counts = np.bincount(owner[known], minlength=owners)
    return np.bincount(owner[known], values[known], owners) / np.where(counts, counts, np.nan)


def burstiness(owner: Ints, gaps: Floats, owners: int) -> Floats:
    """From -1 for clockwork through 0 for random to 1 (Goh and Barabási 2008), given three gaps."""
    mean = mean_by(owner, gaps, owners)
    spread = np.sqrt(mean_by(owner, np.square(gaps - mean[owner]), owners))
    enough = np.bincount(owner + 1, minlength=owners + 1)[1:] >= 3
    return np.where(enough, (spread - mean) / (spread + mean), np.nan)


def summaries(real: Dataset, dataset: Dataset, family: Family) -> list[ChildSummary]:
    """Which they are depends on the real data alone."""
    ours = history(real, family.children.shape)

    def each() -> Iterator[ChildSummary]:
        yield ChildSummary(ours.shape.table, np.log1p(family.sizes))
        if ours.is_timed and ours.rows.schema.order:
            yield from (ChildSummary(ours.rows.schema.order, values) for values in _timing(family))
        for name in filter(None, (ours.shape.kind, *ours.shape.columns)):
            if ours.rows.columns[name].is_numeric:
                found = _amounts(ours, family, ranks(real, dataset, ours.shape, name))
            else:
                found = _labels(family, common_labels(real, dataset, ours.shape, name, LABELS))
            yield from (ChildSummary(name, values) for values in found)

    return list(islice(each(), MOST))


def beside(parents: Table, found: Sequence[ChildSummary]) -> tuple[Table, dict[str, str]]:
    """The parents' features and the summaries as one table, and what each of its columns is of."""
    added = {f"\0{number}": summary for number, summary in enumerate(found)}
    parents = parents.select(parents.features)
    columns = {**parents.columns, **{name: Column(name, ColumnType.NUMBER) for name in added}}
    cells = pd.DataFrame({name: s.values for name, s in added.items()}, parents.frame.index)
    table = Table(parents.name, columns, pd.concat([parents.frame, cells], axis=1), parents.person)
    return table, {name: added[name].of if name in added else name for name in columns}


def _timing(family: Family) -> Iterator[Floats]:
    owners, (gaps, ends) = len(family.parents), family.children.gaps
    times = pd.Series(family.children.time).groupby(family.parent)
    first, last = (np.asarray(end.reindex(range(owners))) for end in (times.min(), times.max()))
    yield from (first, last, last - first)
    yield mean_by(family.parent[ends], np.log(gaps), owners)
    yield burstiness(family.parent[ends], gaps, owners)


def _amounts(real: History, family: Family, place: Floats) -> Iterator[Floats]:
    """Each kind's level, and how far it moves from one row to the next."""
    children, counts = family.children, np.bincount(real.kind)
    change = np.abs(place - np.append(place, np.nan)[children.previous])
    for kind in np.argsort(-counts, kind="stable")[: min(KINDS, np.count_nonzero(counts))]:
        owner = np.where(children.kind == kind, family.parent, -1)
        yield from (mean_by(owner, values, len(family.parents)) for values in (place, change))


def _labels(family: Family, label: Ints) -> Iterator[Floats]:
    """The share of each common label, and of rows that change label."""
    previous = family.children.previous
    changes = np.where(previous < 0, np.nan, label != label[previous])
    for values in (*((label == rank).astype(float) for rank in range(LABELS)), changes):
        yield mean_by(family.parent, values, len(family.parents))

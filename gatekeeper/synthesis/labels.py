"""Columns with too many labels to release, such as postcodes, and what is written instead."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gatekeeper.data.inference.cells.text import fold
from gatekeeper.data.names import names_a_concept
from gatekeeper.data.schema import ColumnSchema
from gatekeeper.data.shared import shared
from gatekeeper.data.table import Column, Ints, Table, stored
from gatekeeper.synthesis.census import FEWEST_AMONG_MANY, ValueCounts
from gatekeeper.synthesis.codes import OTHER, made_up_codes, public_codes

_MOST_RARE = 0.1  # of the rows: beyond this, common labels in their place would distort the column
_FEWEST_LABELS = 10


@shared
def has_many_labels(real: Table, column: str) -> bool:
    """Never part of a composite key or a key into a vocabulary, of which no other entry would fit.
    Those take common labels for rare ones."""
    kind, keys = real.columns[column], [k for k in real.schema.foreign_keys if column in k.columns]
    is_bound = any(key.columns[1:] or key.when or names_a_concept(column) for key in keys)
    if is_bound or not kind.is_categorical or len(kind.labels) < _FEWEST_LABELS:
        return False
    rare = _rare_labels(real, column)
    held = np.isin(real.labels(column), rare) if len(rare) >= _FEWEST_LABELS else np.zeros(0)
    return bool(held.sum() > _MOST_RARE * np.count_nonzero(real.labels(column) >= 0))


def withheld_labels(real: Table, column: str) -> Ints:
    """Those that `generalised` or `lookup_keys` replaces."""
    return _rare_labels(real, column) if has_many_labels(real, column) else np.zeros(0, np.int64)


def aligned(made: Table, column: Column) -> Table:
    """`made`, whose column has the labels of `column` and then any others that it uses."""
    cells, own = made.frame[column.name].array, made.columns[column.name]
    if own is column and len(cells.categories) == len(column.labels):
        return made
    spelt = (*(own.spellings or own.labels), *cells.categories[len(own.labels) :])
    column, places = extended(column, spelt)
    return made.with_column(column, stored(column, np.append(places, np.nan)[cells.codes]))


def pooled(real: Table, table: Table) -> Table:
    """The table, in which one label stands for all that are withheld or that `real` lacks.

    Where labels are too many to release, only that much can be asked of a release.
    """
    for name in table.categorical:
        if len(rare := withheld_labels(real, name)):
            values, column = table.values(name), real.columns[name]
            values[(values >= len(column.labels)) | np.isin(values, rare)] = rare[0]
            table = table.with_column(column, stored(column, values))
    return table


def generalised(real: Table, made: Table, name: str, rng: np.random.Generator) -> Table:
    """`made`, with a stand-in wherever it has a label that few real people have.

    That is a nearby one of the schema's public `labels`, or else a made-up code. No label is
    banned, so a real one may come up by chance. Words become "other", and so do all codes if
    made-up ones are seldom real.
    """
    own, values = real.labels(name), made.values(name)
    rows = np.flatnonzero(np.isin(values, _rare_labels(real, name)))
    holders = pd.DataFrame({"label": own, "person": real.person})[own >= 0].drop_duplicates()
    column, drawn = real.columns[name], values[rows].astype(np.int64)
    if public := real.schema.columns.get(name, ColumnSchema()).labels:
        texts = public_codes(column, holders, drawn, [*map(str, public)], rng)
    else:
        texts = made_up_codes(column, holders, drawn, rng)
        # A second real sample has new labels as often as this one has lone ones (Good 1953).
        expected = (holders["label"].value_counts() == 1).sum() / len(real)
        is_new = ~pd.Series(texts).isin([*(column.spellings or column.labels), OTHER])
        if is_new.sum() > (expected + _MOST_RARE) * len(made):
            texts[:] = OTHER
    which, distinct = pd.factorize(texts)
    column, places = extended(made.columns[name], distinct.tolist())
    values[rows] = places[which]
    return made.with_column(column, stored(column, values))


@shared
def _rare_labels(real: Table, column: str) -> Ints:
    census = ValueCounts.of(real.values(column), real.person if real.people < len(real) else None)
    return census.values[census.people < FEWEST_AMONG_MANY].astype(np.int64)


def extended(column: Column, texts: Sequence[str]) -> tuple[Column, Ints]:
    """The column with the texts among its labels, so that they keep their capitals, and where."""
    spellings = dict(zip(column.labels, column.spellings or column.labels, strict=True))
    folded = [*map(fold, texts)]
    for label, text in zip(folded, texts, strict=True):
        spellings.setdefault(label, text)
    column = replace(column, labels=tuple(spellings), spellings=tuple(spellings.values()))
    return column, pd.Index(column.labels).get_indexer(pd.Index(folded))

"""Columns with too many labels to release, such as postcodes, get made-up ones of their form."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gatekeeper.data.inference.cells.text import fold
from gatekeeper.data.shared import shared
from gatekeeper.data.table import Column, Ints, Table, stored
from gatekeeper.synthesis.census import FEWEST_AMONG_MANY, Census

OTHER = "other"
_MOST_RARE = 0.1  # of the rows: beyond this, common labels in their place would distort the column
_FEWEST_LABELS = 10
_LONGEST = 400  # characters


@shared
def has_many_labels(real: Table, column: str) -> bool:
    """Never a foreign key, which must stay valid, and so takes common labels for rare ones."""
    is_key = any(column in key.columns for key in real.schema.foreign_keys)
    if is_key or not real.columns[column].is_categorical:
        return False
    rare = _rare_labels(real, column)
    held = np.isin(real.labels(column), rare) if len(rare) >= _FEWEST_LABELS else np.zeros(0)
    return bool(held.sum() > _MOST_RARE * np.count_nonzero(real.labels(column) >= 0))


def withheld_labels(real: Table, column: str) -> Ints:
    """Those that `generalised` replaces."""
    return _rare_labels(real, column) if has_many_labels(real, column) else np.zeros(0, np.int64)


def aligned(made: Table, column: Column) -> Table:
    """`made`, whose column has the labels of `column` and then any others that it uses."""
    cells, own = made.frame[column.name].array, made.columns[column.name]
    if own is column and len(cells.categories) == len(column.labels):
        return made
    spelt = (*(own.spellings or own.labels), *cells.categories[len(own.labels) :])
    column, places = _extended(column, spelt)
    return made.with_column(column, stored(column, np.append(places, np.nan)[cells.codes]))


def generalised(real: Table, made: Table, name: str, rng: np.random.Generator) -> Table:
    """`made`, with a made-up label wherever it has one that few real people have.

    A code keeps its form and as many leading characters as many people share, and the rest are
    drawn. No label is banned, so a real one may come up by chance. Words become "other".
    """
    column, labels = real.columns[name], made.labels(name)
    rows = np.flatnonzero(np.isin(labels, _rare_labels(real, name)))
    spellings = np.array(column.spellings or column.labels, dtype=object)
    forms = pd.factorize(pd.Series(spellings).map(_form))[0]
    texts = np.full(len(rows), OTHER, dtype=object)
    own = real.labels(name)
    holders = pd.DataFrame({"label": own, "person": real.person})[own >= 0].drop_duplicates()
    wanted = pd.Series(rows).groupby(forms[labels[rows]]).indices
    for form, group in holders.groupby(forms[holders["label"]]):
        if form >= 0 and form in wanted and group["person"].nunique() >= FEWEST_AMONG_MANY:
            known, held = np.unique(group["label"], return_inverse=True)
            letters = spellings[known].astype(str)[:, None].view(np.uint32)
            drawn = known.searchsorted(labels[rows[wanted[form]]])
            fresh = _made_up(letters, held, group["person"].to_numpy(), drawn, rng)
            texts[wanted[form]] = fresh.view(f"U{letters.shape[1]}")[:, 0]
    which, distinct = pd.factorize(texts)
    column, places = _extended(made.columns[name], distinct.tolist())
    values = made.values(name)
    values[rows] = places[which]
    return made.with_column(column, stored(column, values))


@shared
def _rare_labels(real: Table, column: str) -> Ints:
    census = Census.of(real.values(column), real.person if real.people < len(real) else None)
    return census.values[census.people < FEWEST_AMONG_MANY].astype(np.int64)


def _form(label: str) -> str | None:
    """Such as "aa9 9aa". A label without a digit is a word, and has none."""
    if len(label) > _LONGEST or not re.search(r"\d", label):
        return None
    return re.sub(r"\d", "9", re.sub(r"[^\W\d]", "a", label))


def _made_up(
    letters: Ints, held: Ints, person: Ints, drawn: Ints, rng: np.random.Generator
) -> Ints:
    """`letters` has a row for each label of one form. Each `person` has the label `held`."""
    fresh, prefix = letters[drawn], np.zeros(len(letters), np.int64)
    for place, line in enumerate(letters.T):
        if (line == line[0]).all():
            continue
        prefix = pd.factorize(prefix * (line.max() + 1) + line)[0]
        common = Census.of(prefix[held].astype(float), person).held_by(FEWEST_AMONG_MANY)
        rows = np.flatnonzero(~np.isin(prefix[drawn], common))
        usual = Census.of(line[held].astype(float), person).held_by(FEWEST_AMONG_MANY)
        pool = line[held][np.isin(line[held], usual)]
        if not len(pool):
            pool = np.array([*map(ord, "123456789" if chr(line[0]).isdigit() else "X")])
        fresh[rows, place] = rng.choice(pool, len(rows))
    return fresh


def _extended(column: Column, texts: Sequence[str]) -> tuple[Column, Ints]:
    """The column with the texts among its labels, so that they keep their capitals, and where."""
    spellings = dict(zip(column.labels, column.spellings or column.labels, strict=True))
    folded = [*map(fold, texts)]
    for label, text in zip(folded, texts, strict=True):
        spellings.setdefault(label, text)
    column = replace(column, labels=tuple(spellings), spellings=tuple(spellings.values()))
    return column, pd.Index(column.labels).get_indexer(pd.Index(folded))

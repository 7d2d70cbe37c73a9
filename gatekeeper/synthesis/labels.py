"""Columns with too many labels to release, such as postcodes, get made-up ones of their form."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from gatekeeper.data.inference.cells.text import fold
from gatekeeper.data.shared import shared
from gatekeeper.data.table import Ints, Table, stored
from gatekeeper.synthesis.census import FEWEST_AMONG_MANY, Census

OTHER = "other"
_MOST_RARE = 0.1  # of the rows: beyond this, common labels in their place would distort the column
_FEWEST_LABELS = 10
_LONGEST = 400  # characters


def has_many_labels(real: Table, column: str) -> bool:
    rare = _rare_labels(real, column)
    held = np.isin(real.labels(column), rare) if len(rare) >= _FEWEST_LABELS else np.zeros(0)
    return bool(held.sum() > _MOST_RARE * np.count_nonzero(real.labels(column) >= 0))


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
    return _with_texts(made, name, rows, texts.tolist())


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


def _with_texts(made: Table, name: str, rows: Ints, texts: list[str]) -> Table:
    """The column takes the new labels among its own, so that they keep their capitals."""
    column, values = made.columns[name], made.values(name)
    categories = made.frame[name].array.categories
    spelt = (*(column.spellings or column.labels), *categories[len(column.labels) :])
    which, distinct = pd.factorize(pd.Series(texts, dtype=object))
    folded = [*map(fold, distinct)]
    spellings = dict(zip(categories, spelt, strict=True))
    for label, text in zip(folded, distinct, strict=True):
        spellings.setdefault(label, text)
    column = replace(column, labels=tuple(spellings), spellings=tuple(spellings.values()))
    values[rows] = pd.Index(column.labels).get_indexer(pd.Index(folded))[which]
    return made.with_column(column, stored(column, values))

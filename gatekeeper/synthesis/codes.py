"""Codes to write in place of rare ones, each of which depends on many people.

`holders` has a row for each real `person` and `label` of theirs, and `drawn` holds the labels to
replace.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatekeeper.data.inference.cells.text import fold
from gatekeeper.data.table import Column, Floats, Ints
from gatekeeper.synthesis.amounts import Amounts
from gatekeeper.synthesis.census import FEWEST_AMONG_MANY, ValueCounts

OTHER = "other"
_LONGEST = 400  # characters
_DIGITS = 15  # that a float holds

Strings = NDArray[np.object_]


def public_codes(
    column: Column,
    holders: pd.DataFrame,
    drawn: Ints,
    public: Sequence[str],
    rng: np.random.Generator,
) -> Strings:
    """Near each in the alphabet, which in a coding system follows meaning or place."""
    known = pd.Series(public, [*map(fold, public)], dtype=object).sort_index()
    places = known.index.searchsorted([*column.labels]).clip(max=len(known) - 1).astype(float)
    fresh = _near(places, holders["label"].to_numpy(), holders["person"].to_numpy(), drawn, rng)
    return np.append(known.to_numpy(), OTHER)[np.nan_to_num(fresh, nan=-1).astype(np.int64)]


def made_up_codes(
    column: Column, holders: pd.DataFrame, drawn: Ints, rng: np.random.Generator
) -> Strings:
    """Each has the form of the label that it replaces, if many people's labels have that form."""
    spellings = np.array(column.spellings or column.labels, dtype=object)
    forms = pd.factorize(np.array([*map(_form, spellings)], dtype=object))[0]
    texts = np.full(len(drawn), OTHER, dtype=object)
    wanted, pairs = pd.Series(drawn).groupby(forms[drawn]).indices, holders.to_numpy()
    for form, at in holders.groupby(forms[holders["label"]]).indices.items():
        labels, person = pairs[at].T
        if form not in wanted or form == -1 or len(pd.unique(person)) < FEWEST_AMONG_MANY:
            continue
        known, held = np.unique(labels, return_inverse=True)
        codes, own = spellings[known].astype(str), known.searchsorted(drawn[wanted[form]])
        if len(pattern := _form(codes[0]) or "") <= _DIGITS and pattern.isdigit():
            numbers = _near(codes.astype(float), held, person, own, rng)
            texts[wanted[form]] = [f"{n:0{len(pattern)}.0f}" if n == n else OTHER for n in numbers]
        else:
            letters = _spliced(codes[:, None].view(np.uint32), held, person, own, rng)
            texts[wanted[form]] = letters.view(codes.dtype)[:, 0]
    return texts


def _form(label: str) -> str | None:
    """Such as "aa9 9aa". A label without a digit is a word, and has none."""
    if len(label) > _LONGEST or not re.search("[0-9]", label):
        return None
    return re.sub("[0-9]", "9", re.sub(r"[^\W0-9]", "a", label))


def _near(
    numbers: Floats, held: Ints, person: Ints, drawn: Ints, rng: np.random.Generator
) -> Floats:
    return Amounts.of(numbers[held], person, 1, ()).near(numbers[drawn], rng)


def _spliced(
    letters: NDArray[np.uint32], held: Ints, person: Ints, drawn: Ints, rng: np.random.Generator
) -> NDArray[np.uint32]:
    """Keep as many leading characters as many people share, and draw each of the others."""
    fresh, prefix = letters[drawn], np.zeros(len(letters), np.int64)
    for place, line in enumerate(letters.T):
        if (line == line[0]).all():
            continue
        prefix = pd.factorize(prefix * (int(line.max()) + 1) + line)[0]
        common = ValueCounts.of(prefix[held].astype(float), person).held_by(FEWEST_AMONG_MANY)
        rows = np.flatnonzero(~np.isin(prefix[drawn], common))
        usual = ValueCounts.of(line[held].astype(float), person).held_by(FEWEST_AMONG_MANY)
        pool = line[held][np.isin(line[held], usual)]
        if not len(pool):
            pool = np.array([*map(ord, "123456789" if chr(line[0]).isdigit() else "X")])
        fresh[rows, place] = rng.choice(pool, len(rows))
    return fresh

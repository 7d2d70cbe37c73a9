"""Words among measurements, such as "positive" or "not done". Each becomes a code."""

import re
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd

from gatekeeper.data.inference.cells.quantities import Quantities
from gatekeeper.data.inference.cells.raw import Cells
from gatekeeper.data.inference.cells.text import places, texts, trim

# Words among fewer different values than this make them all labels.
MANY_VALUES = 10
FEWEST_CELLS = 3  # a rarer word is a slip
COMMON = 10  # so many cells of one word make labels of small whole numbers, as of wards beside ICU
MOST_WORDS = 100

# Not V45 or 12B, which are codes of the same kind as the numbers beside them.
_IS_WORDED = re.compile(r"\D*|\d\+|(?=.*[^\W\d]{3}).* .*").fullmatch
_CODES = 4_000_000  # below minus this, and still exact in single precision


def with_words(read: Quantities, cells: Cells) -> Quantities | None:
    """None if its words show it to be a column of labels. Among dates, a word is a blank."""
    if not read.strays.any():
        return read
    known = pd.unique(read.values[~np.isnan(read.values)])
    plain = len(known) - len(read.censored)
    if plain < MANY_VALUES:
        return None
    counts = cells.text_of(read.strays).value_counts()
    counts = counts[counts >= FEWEST_CELLS]
    counts = counts[[bool(_IS_WORDED(word)) for word in counts.index]][:MOST_WORDS]
    if counts.empty:
        return read
    if counts.iloc[0] >= COMMON and not (plain >= 3 * MANY_VALUES or (known % 1 > 0).any()):
        return None
    words = sorted(counts.index)
    which = cells.by_row(places(cells.folded, texts(words)))
    strays = read.strays & (which < 0)
    if read.is_date:
        return replace(read, strays=strays, blanks=read.blanks | set(words))
    codes = _codes(words, set(known[known <= -_CODES].tolist()))
    spellings = cells.written.take(places(texts(words), cells.folded)).to_pylist()
    form = replace(read.form, words=dict(zip(codes, map(trim, spellings), strict=True)))
    values = np.where(which < 0, read.values, np.array(codes)[which])
    return replace(read, values=values, strays=strays, form=form)


def _codes(words: list[str], taken: set[float]) -> list[float]:
    """From the word alone, so that a row has the same values in every file that holds it."""
    codes = []
    for word in words:
        code = -float(_CODES + zlib.crc32(word.encode()) % _CODES)
        while code in taken:
            code -= 1
        taken.add(code)
        codes.append(code)
    return codes

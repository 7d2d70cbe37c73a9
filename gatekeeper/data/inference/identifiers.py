"""Which columns name a record or hold prose, and so stay out of distances and models.

A measurement that is taken for one escapes the copy search, so a column in doubt is not one.
"""

import numpy as np
import pandas as pd

from gatekeeper.data import names
from gatekeeper.data.inference.cells.labels import Labels
from gatekeeper.data.inference.cells.text import matches
from gatekeeper.data.table import Floats

FEWEST = 20  # distinct values, without which it is a category
NEARLY_ALL = 0.9
LEAST_RECORD_NUMBER = 100_000  # under a name that a count could have too
_LEAST_LONG_NUMBER = 10**7  # under any name
# Unix's seconds, milliseconds, microseconds and nanoseconds, from 2001 to 2039.
_CLOCK_COUNTS = [(10**power, 2.2 * 10**power) for power in (9, 12, 15, 18)]

_EMAIL = r"^\S+@\S+\.\w+$"
_PROSE = r"^(?:\S+ ){3}|^[^ -~]{12}"  # four words, or as much in a script without spaces
_SENTENCE = r"^(?:\S+ ){6}"
# 12.3 kg, 120/80, 14:05:59 or Ksh 1,200.50.
_READING = r"^[-+<>]?\d+[.,:/]\d|^\d+ ?[a-z%]{1,5}$|^\d+ days|^\D{1,4} [\d,]+\.\d\d$"
# Britain's, Canada's, the Netherlands', and ZIP+4.
_POSTCODE = (
    r"^(?:[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] \d[a-z]\d|\d{4} [a-z]{2}|\d{5}-\d{4})$"
)


def counts_rows(name: str, values: Floats) -> bool:
    """Whether these are plain row numbers, which say no more than the order of the rows does."""
    is_named = names.names_a_counter(name) or names.names_an_identifier(name)
    if not (names.names_a_counter(name) or (np.diff(values[:FEWEST]) == 1).all()):
        return False
    if not len(values) or not ((start := values.min()) in (0, 1) or is_named):
        return False
    order = np.sort(values) if names.names_a_counter(name) else values
    is_long = len(values) >= FEWEST
    return (is_named or is_long) and bool((order == start + np.arange(len(values))).all())


def numbers_identify(name: str, values: Floats) -> bool:
    if counts_rows(name, values):
        return True
    is_named = (
        names.names_an_identifier(name)
        or (names.names_a_number(name) and not (values < LEAST_RECORD_NUMBER).any())
        or _are_issued(name, values)
    )
    if names.names_part_of_a_name(name) or not (is_named or names.names_a_counter(name)):
        return False
    known = values[~np.isnan(values)]
    if len(known) < 3 or (known != np.rint(known)).any():
        return False
    distinct = len(pd.unique(known))
    if is_named:
        return distinct >= NEARLY_ALL * len(known)
    # Row numbers after a split or a sample: so dense that a measurement would have repeated.
    return distinct == len(known) and len(known) ** 2 > 2 * FEWEST * float(np.ptp(known) + 1)


def _are_issued(name: str, values: Floats) -> bool:
    """Like national and account numbers: long, of one length or two, and not rounded."""
    if (values[:FEWEST] < _LEAST_LONG_NUMBER).any() or names.names_a_fine_measurement(name):
        return False
    known = values[~np.isnan(values)]
    if len(known) < FEWEST or (known % 1).any() or np.mean(known % 10 == 0) > 0.5:
        return False
    low, high = known.min(), known.max()
    is_clock = any(start <= low and high <= end for start, end in _CLOCK_COUNTS)
    return bool(low >= _LEAST_LONG_NUMBER and high < 100 * low and not is_clock)


def numbers_label(name: str, values: Floats) -> bool:
    """Whether they are keys or codes, such as a site's number, whose mean means nothing."""
    if not names.names_a_label(name):
        return _are_issued(name, values) and len(pd.unique(values)) < len(values) / 2
    known = values[~np.isnan(values)]
    is_flag = ((known == 0) | (known == 1)).all() and not names.names_a_concept(name)
    return bool(len(known) and not is_flag and (known == np.rint(known)).all())


def is_prose(labels: Labels) -> bool:
    """Descriptions from a list repeat. What people type does not, whatever stock phrases it has."""
    if not matches(labels.names[:: 1 + len(labels.names) // 1000], _PROSE).any():
        return False
    once = labels.counts == 1
    is_mostly_typed = once.sum() >= 0.75 * len(once)
    # A list with several labels that occur once would have some that occur twice.
    if once.sum() < 3 or not (is_mostly_typed or 2 not in labels.counts):
        return False
    typed = labels.names.filter(once)[:1000]
    return bool(matches(typed, _PROSE if is_mostly_typed else _SENTENCE).mean() > 0.5)


def labels_identify(name: str, labels: Labels) -> bool:
    """Postcodes and a vocabulary's codes are shared by chance, however rare each one is."""
    distinct, rows = len(labels.names), int((labels.rows >= 0).sum())
    if names.names_a_postcode(name) or names.names_a_concept(name):
        return False
    if distinct < FEWEST:
        return 3 <= distinct == rows and names.names_an_identifier(name)
    spread = labels.names.take(np.linspace(0, distinct - 1, min(distinct, 200), dtype=np.int64))
    if names.names_a_contact(name) or matches(spread, _EMAIL).mean() > NEARLY_ALL:
        return True
    if names.names_an_identifier(name) or names.names_a_name(name):
        return distinct >= rows / 2
    is_shared = (
        matches(spread, _READING).mean() >= 0.5 or matches(spread, _POSTCODE).mean() > NEARLY_ALL
    )
    return distinct >= 0.95 * rows and not is_shared

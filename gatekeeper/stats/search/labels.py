"""Number the cells that can only be equal or not: labels, blanks and codes."""

import numpy as np
import pandas as pd

from gatekeeper.data.shared import shared
from gatekeeper.data.table import BLANK, Floats, Ints, Table

AMOUNT = -1
_UNSEEN_LABELS = 2**23  # single precision tells twice as many numbers apart


def label_numbers(population: Table, table: Table, name: str) -> Ints:
    """A number from 0 that means the same in every table, or AMOUNT.

    Labels that the population lacks get theirs by a hash, and never one of the population's.
    """
    return distinct_labels(population, table, name).take(table.distinct(name)[1])


def distinct_labels(population: Table, table: Table, name: str) -> Ints:
    """The same, for each value of `table.distinct`."""
    values = table.distinct(name)[0]
    if not population.columns[name].is_numeric:
        labels = np.where(np.isnan(values), BLANK, values).astype(np.int64)
        return _label_places(population, table, name)[labels]
    numbers = np.where(np.isnan(values), 0, AMOUNT)
    for number, code in enumerate(population.columns[name].codes, start=1):
        numbers[values == code] = number
    return numbers


@shared
def sorted_amounts(table: Table, name: str) -> Floats:
    """Without blanks and codes."""
    values, places = table.distinct(name)
    is_amount = distinct_labels(table, table, name) == AMOUNT
    return np.repeat(values[is_amount], np.bincount(places, minlength=len(values))[is_amount])


@shared
def _label_places(population: Table, table: Table, name: str) -> Ints:
    known, own = population.frame[name].cat.categories, table.frame[name].cat.categories
    places = np.array(known.get_indexer(own))
    if (unseen := places < 0).any():
        hashes = pd.util.hash_array(own[unseen].to_numpy(dtype=object))
        places[unseen] = len(known) + hashes % _UNSEEN_LABELS
    return np.append(places + 1, 0)

"""Number the cells that can only be equal or not: labels, blanks and codes."""

import numpy as np
import pandas as pd

from gatekeeper.data.shared import shared
from gatekeeper.data.table import Ints, Table

AMOUNT = -1
_UNSEEN_LABELS = 2**23  # single precision tells twice as many numbers apart


def label_numbers(population: Table, table: Table, name: str) -> Ints:
    """A number from 0 that means the same in every table, or AMOUNT.

    Labels that the population lacks get theirs by a hash, and never one of the population's.
    """
    if population.columns[name].is_numeric:
        values = table.values(name)
        numbers = np.where(np.isnan(values), 0, AMOUNT)
        for number, code in enumerate(population.columns[name].codes, start=1):
            numbers[values == code] = number
        return numbers
    return _label_places(population, table, name)[table.labels(name)]


@shared
def _label_places(population: Table, table: Table, name: str) -> Ints:
    known, own = population.frame[name].cat.categories, table.frame[name].cat.categories
    places = np.array(known.get_indexer(own))
    if (unseen := places < 0).any():
        hashes = pd.util.hash_array(own[unseen].to_numpy(dtype=object))
        places[unseen] = len(known) + hashes % _UNSEEN_LABELS
    return np.append(places + 1, 0)

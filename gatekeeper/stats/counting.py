"""Count people, where each may have several rows."""

import numpy as np
import pandas as pd

from gatekeeper.data.table import Ints


def people_in(cells: Ints, person: Ints, size: int) -> Ints:
    """How many people have a row in each of the cells 0 to `size` - 1."""
    if is_one_row_each(person):
        return np.bincount(cells, minlength=size)
    return np.bincount(pd.unique(person * size + cells) % size, minlength=size)


def is_one_row_each(person: Ints) -> bool:
    """A quick test, which may miss that they are."""
    return bool((person[1:] > person[:-1]).all())

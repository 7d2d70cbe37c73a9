"""How many people have each value of a column."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gatekeeper.data.table import Floats, Ints

FEWEST = 5  # people who share a label, a code, a blank or a point of a short scale
# Among very many values most people are near the threshold, where a value being present says most.
FEWEST_AMONG_MANY = 10


@dataclass(frozen=True, repr=False)
class ValueCounts:
    values: Floats  # distinct and in order, without NaN
    people: Ints

    @classmethod
    def of(cls, values: Floats, person: Ints | None) -> "ValueCounts":
        """`person` is None where everyone has one row."""
        if person is not None:
            values = values[~pd.DataFrame({"value": values, "person": person}).duplicated()]
        return cls(*np.unique(values[~np.isnan(values)], return_counts=True))

    def held_by(self, fewest: int) -> Floats:
        return self.values[self.people >= fewest]

"""A pair's cost and the reference row's number, packed in one integer: the least key wins.

The cost is the bits of a single-precision number, which sort as the number does. A product's
exponent is carried into the spare bits above them, so that no table is too wide for it.
"""

from typing import NamedTuple

import numpy as np

from gatekeeper.data.table import Floats, Ints
from gatekeeper.stats.search.points import Combine, Points

NO_KEY = 2**63 - 1
NO_ROW = -1
MANTISSA_BITS = 23
MANTISSA = 2**MANTISSA_BITS - 1
SMALLEST = MANTISSA + 1  # the bits of 2**-126, where a product starts so as to use the whole range


class Packing(NamedTuple):
    combine: int
    row_bits: int

    @classmethod
    def of(cls, queries: Points, reference: Points) -> "Packing":
        return cls(queries.combine.value, len(reference).bit_length())

    @property
    def last_row(self) -> int:
        return (1 << self.row_bits) - 1

    def rows(self, keys: Ints) -> Ints:
        return np.where(keys == NO_KEY, NO_ROW, keys & self.last_row)

    def scores(self, keys: Ints, queries: Points) -> Floats:
        found = keys != NO_KEY
        cost = np.where(found, keys, 0) >> self.row_bits
        if self.combine == Combine.SURPRISE:
            exponent = (cost - SMALLEST) >> MANTISSA_BITS
            product = exponent * np.log(2) + np.log1p((cost & MANTISSA) / 2**MANTISSA_BITS)
            nats = np.log(queries.cap.astype(float)).sum() - product
            return np.where(found, np.maximum(nats, 0), 0)
        total = np.where(found, cost.astype(np.int32).view(np.float32).astype(float), np.inf)
        return np.sqrt(total) if self.combine == Combine.SQUARES else total

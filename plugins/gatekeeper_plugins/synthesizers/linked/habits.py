"""A person's usual labels, such as the drugs that they are prescribed again and again.

A tree cannot say "the one that they have had most often", so those are offered to be repeated.
"""

from dataclasses import replace

import numpy as np

from gatekeeper.plugin import Column, Floats, Ints
from gatekeeper_plugins.synthesizers.linked.partial_table import AUXILIARY, auxiliary

USUAL = 3
_SLOTS = 8  # labels that are counted at a time. A new one takes the place of the least frequent


class Habits:
    """Follows runs of rows, step by step."""

    def __init__(self, rows: int) -> None:
        self._labels = np.full((rows, _SLOTS), np.nan, np.float32)
        self._counts = np.zeros((rows, _SLOTS), np.int16)

    @staticmethod
    def columns(column: Column) -> list[Column]:
        """The usual labels, and then the share of the earlier rows that has each."""
        labels = [replace(column, name=f"{AUXILIARY}usual {n}") for n in range(USUAL)]
        return [*labels, *(auxiliary(f"share {n}", None) for n in range(USUAL))]

    def before(self, rows: Ints, last: Floats, depth: int) -> Floats:
        """A line for each of `columns`. The rows are `depth` into their runs, and follow `last`."""
        if depth:
            labels, counts = self._labels[rows - 1], self._counts[rows - 1]
            is_same, each = labels == last[:, None], np.arange(len(rows))
            slot = np.where(is_same.any(axis=1), is_same.argmax(axis=1), _SLOTS - 1)
            counts[each, slot] = (counts[each, slot] * is_same[each, slot] + 1) * ~np.isnan(last)
            labels[each, slot] = last
            rank = -2 * counts
            rank[each, slot] -= counts[each, slot] > 0  # among equals, the latest comes first
            order = np.argsort(rank, axis=1, kind="stable")
            self._labels[rows] = np.take_along_axis(labels, order, 1)
            self._counts[rows] = np.take_along_axis(counts, order, 1)
        shares = self._counts[rows, :USUAL] / max(depth, 1)
        return np.vstack([self._labels[rows, :USUAL].T, shares.T])

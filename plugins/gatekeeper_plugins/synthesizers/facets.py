"""What there is to draw about a column. Each draw picks a real row, the donor of the value."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gatekeeper.plugin import Floats, Ints, Mask, Table
from gatekeeper_plugins.synthesizers.bins import binned, cuts_of

_SHORT_SCALE = 8  # values
_EXTREMES = 4  # people at either end, who have no more leverage than the next


@dataclass(frozen=True, eq=False)
class Facet:
    """The real rows that have it, sorted by it. A place is a position in that order."""

    rows: Ints
    target: Floats
    kind: "Facet | None" = None  # for amounts: the facet that says who has one

    @property
    def ordered(self) -> bool:
        return self.kind is not None

    @property
    def varies(self) -> bool:
        return len(self.rows) > 0 and self.target[0] != self.target[-1]

    @property
    def is_graded(self) -> bool:
        """Whether it has amounts, and more of them than a short scale does."""
        return self.ordered and len(self.counts) > _SHORT_SCALE

    @cached_property
    def counts(self) -> Ints:
        """Of each distinct value, in order."""
        changes = np.flatnonzero(self.target[1:] != self.target[:-1]) + 1
        return np.diff(changes, prepend=0, append=len(self.target))

    def applies(self, places: "Mapping[Facet, Ints]", count: int) -> Mask:
        """Which synthetic rows have this facet. Amounts come first among their kind's places."""
        if self.kind is None or self.kind not in places:
            return np.full(count, len(self.rows) > 0)
        return places[self.kind] < len(self.rows)

    def scores(self) -> Floats:
        return normal_scores(counts := self.counts).repeat(counts)

    def linear_scores(self) -> Floats:
        distinct = self.target[self.counts.cumsum() - 1]
        return linear_scores(distinct, self.counts).repeat(self.counts)

    def at_scores(self, scores: Floats) -> Ints:
        """Places, which are uniform where the scores are standard normal."""
        from scipy.special import ndtr

        places: Ints = (ndtr(scores) * len(self.rows)).astype(np.int64)
        return places.clip(max=len(self.rows) - 1)

    def class_sizes(self, most: int) -> Ints:
        """A class for each value, or where those are too many, for each run of values."""
        classes = binned(self.target, cuts_of(self.target, most - 1))
        return np.unique(classes, return_counts=True)[1]


def facets_of(real: Table, column: str) -> tuple[Facet, Facet]:
    """First its kind: the label, or whether it is a blank, a code or an amount. Then the amount."""
    values, numeric = real.values(column), real.columns[column].is_numeric
    kinds = np.isnan(values).astype(np.int64) if numeric else real.labels(column)
    for number, code in enumerate(real.columns[column].codes if numeric else (), start=2):
        kinds[values == code] = number
    by_kind = np.argsort(kinds.astype(np.min_scalar_type(-2 - kinds.max(initial=0))), kind="stable")
    kind = Facet(by_kind, kinds[by_kind].astype(float))
    amounts = np.flatnonzero((kinds == 0) & numeric)
    by_amount = amounts[np.argsort(values[amounts], kind="stable")]
    return kind, Facet(by_amount, values[by_amount], kind)


def donors_at(column: tuple[Facet, Facet], places: Mapping[Facet, Ints], count: int) -> Ints:
    """`places` holds `count` of them for each facet that varies."""
    kind, amount = column
    kinds, amounts = (places.get(facet, np.zeros(count, np.int64)) for facet in column)
    donors, wanted = kind.rows[kinds], amount.applies(places, count)
    donors[wanted] = amount.rows[amounts[wanted]]
    return donors


def in_classes(sizes: Ints, logits: Floats, rng: np.random.Generator) -> Ints:
    """For each row of logits, a class by softmax, and any place within it."""
    chosen = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    places: Ints = (sizes.cumsum() - sizes)[chosen] + rng.integers(sizes[chosen])
    return places


def normal_scores(counts: Ints) -> Floats:
    """For values in order, with these counts: the normal quantile of each one's middle rank."""
    from scipy.special import ndtri

    scores: Floats = ndtri((counts.cumsum() - counts / 2 + 0.5) / (counts.sum() + 1))
    return scores


def linear_scores(values: Floats, counts: Ints) -> Floats:
    """Two parts the values themselves and one their normal scores, with mean 0 and variance 1.

    Analysts regress on a skewed amount, or less often on its logarithm. This is close to both.
    """
    ends = counts.cumsum().searchsorted([_EXTREMES, counts.sum() - 1 - _EXTREMES], side="right")
    clipped = values.clip(*np.sort(values.take(ends, mode="clip")))
    plain = _standardised(clipped / (np.abs(clipped).max() or 1), counts)
    return _standardised(2 * plain + _standardised(normal_scores(counts), counts), counts)


def _standardised(values: Floats, counts: Ints) -> Floats:
    centred = values - np.average(values, weights=counts)
    spread = np.average(centred**2, weights=counts) ** 0.5
    return centred / spread if values[0] != values[-1] and spread else np.zeros(len(values))

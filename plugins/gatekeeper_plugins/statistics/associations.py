"""How strongly each pair of columns goes together, in a real table and in a release.

Two amounts take Pearson's r, two labels Cramér's V with Bergsma's correction, and a mixed pair the
correlation ratio with Kelley's. The corrections keep a small table from seeming more associated.
Each pair uses the rows that have both values. Where a column does not vary, the answer is 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gatekeeper.plugin import BLANK, Estimate, Floats, Ints, Mask, Table
from gatekeeper.stats import commonest, people_in, standardised
from gatekeeper_plugins.statistics.half_samples import (
    HALVES,
    LOTS,
    VERSIONS,
    WHOLE,
    Contrast,
    HalfSamples,
    estimate,
)

FEWEST_ROWS = 10  # with both values, for a pair to be compared
FEWEST_PEOPLE_OF_LABEL = 5
WEAKEST = 0.2  # association that counts as one worth keeping
LABELS = 300  # kept apart over all columns together, though 3 to 20 for each
_AT_ONCE = 2**17  # sums, so that a narrow table's versions go together and a wide one's in turn


@dataclass(frozen=True, repr=False)
class AssociationMatrices:
    """The pairs that vary in the real table, with their association in each version of each."""

    names: Sequence[str]  # amounts first
    pairs: Ints  # two places in `names` for each
    amounts: Ints  # how many of the two are amounts
    rows: Floats  # real rows with both values
    real: Floats
    release: Floats
    halving: HalfSamples

    @classmethod
    def of(cls, real: Table, release: Table, halving: HalfSamples) -> "AssociationMatrices":
        """Memory grows with the square of the number of columns: 150 take about 100 MB."""
        ours, rows = _Moments(real, real).versions(halving.real_lot)
        theirs, _ = _Moments(real, release).versions(halving.release_lot)
        names = [*real.numeric, *real.categorical]
        used = rows >= FEWEST_ROWS
        pairs = np.column_stack(np.triu_indices(len(names), 1))[used]
        amounts = (pairs < len(real.numeric)).sum(axis=1)
        return cls(names, pairs, amounts, rows[used], ours[:, used], theirs[:, used], halving)

    def difference(self, pairs: Mask) -> Contrast:
        """The mean absolute difference over some of the pairs."""
        real, release = self.real[:, pairs], self.release[:, pairs]
        return self.halving.contrast(lambda a, b: np.abs(a - b).mean(axis=-1), real, release)

    def clear(self) -> Mask:
        """Pairs with a real association that is neither weak nor, in so many pairs, chance."""
        # Over both sides of each halving, since one lot is on the same side of them all.
        error = np.maximum(np.delete(self.real, WHOLE, axis=0).std(axis=0), 1 / np.sqrt(self.rows))
        beyond_chance = np.sqrt(2 * np.log(1000 * max(len(self.pairs), 1))) * error
        return np.asarray(np.abs(self.real[WHOLE]) > np.maximum(WEAKEST, beyond_chance))

    def lost(self, pairs: Mask) -> Estimate:
        """One minus the slope of synthetic on real associations: 1 if the release keeps none."""
        real, release = self.real[:, pairs], self.release[:, pairs]
        weight = real[WHOLE] / np.square(real[WHOLE]).sum()
        contrast = self.halving.contrast(lambda a, b: (a - b) @ weight, real, release)
        return replace(estimate(contrast), reference=0.0)

    def most_changed(self, count: int) -> tuple[str, ...]:
        """The columns of the pairs that differ most beyond their noise, worst first."""
        apart = self.real - self.release
        excess = np.abs(apart[WHOLE]) - 2 * apart[HALVES].std(axis=0)
        places = dict.fromkeys(self.pairs[np.argsort(-excess, kind="stable")].ravel().tolist())
        return tuple(self.names[place] for place in places)[:count]

    def matrix(self, versions: Floats) -> Floats:
        """`real` or `release`, for the whole table, as a square in the order of `names`."""
        square = np.eye(len(self.names))
        first, second = self.pairs.T
        square[first, second] = square[second, first] = versions[WHOLE]
        return square


class _Moments:
    """Sums of products of each amount's presence, value and square, and each label's flag."""

    def __init__(self, real: Table, table: Table) -> None:
        keep = min(20, max(3, LABELS // max(len(real.categorical), 1)))
        amounts = [standardised(real, table, name) for name in real.numeric]
        self.amounts = np.array(amounts).reshape(len(amounts), len(table))
        ranks = [
            _common_labels(real, table, name, keep).astype(np.int8) for name in real.categorical
        ]
        self.ranks = np.array(ranks, np.int8).reshape(len(ranks), len(table))
        self.widths = self.ranks.max(axis=1, initial=0) + 1
        self.labels = np.array([rank for width in self.widths for rank in range(width)], np.int8)
        self.owner = np.repeat(np.eye(len(self.ranks)), self.widths, axis=0)  # flags by columns
        self.upper = np.triu_indices(len(real.features), 1)

    def versions(self, lot: Ints) -> tuple[Floats, Floats]:
        """Each version's associations, and the rows behind each pair that varies."""
        width = 3 * len(self.amounts) + len(self.owner)
        sums = np.empty((LOTS, width, width))
        for number in range(LOTS):
            design = self._design(np.flatnonzero(lot == number))
            sums[number] = design @ design.T
        batches = np.array_split(VERSIONS, min(-(-2 * sums.size // _AT_ONCE), len(VERSIONS)))
        found = [self._associations(np.tensordot(lots, sums, 1)) for lots in batches]
        return np.vstack([each[0] for each in found]), found[0][1][WHOLE]

    def _design(self, rows: Ints) -> Floats:
        amounts, ranks = self.amounts.take(rows, axis=1), self.ranks.take(rows, axis=1)
        present = ~np.isnan(amounts)
        values = np.where(present, amounts, 0)
        flags = ranks.repeat(self.widths, axis=0) == self.labels[:, None]
        return np.vstack([present, values, values**2, flags])

    def _associations(self, sums: Floats) -> Floats:
        size = len(self.amounts)
        present, value, square = (slice(k * size, (k + 1) * size) for k in range(3))
        flag = slice(3 * size, None)
        amounts = (sums[:, part, present] for part in (present, value, square))
        r = _pearson(sums[:, value, value], *amounts)
        eta = _ratio(self.owner, *(sums[:, flag, part] for part in (present, value, square)))
        v = _cramer(self.owner, sums[:, flag, flag])
        squares = np.block([[r, eta.mT], [eta, v]])
        return squares[..., self.upper[0], self.upper[1]]


def _common_labels(real: Table, table: Table, name: str, keep: int) -> Ints:
    """As `commonest`, but those of few people are pooled too. Such a label would seem linked with
    all that those people have, or with any amount in which one of them is an outlier."""
    people = people_in(commonest(real, real, name, keep) + 1, real.person, keep + 2)
    is_common = people[1:-1] >= FEWEST_PEOPLE_OF_LABEL
    ranks = np.where(is_common, is_common.cumsum() - 1, is_common.sum())
    return np.append(ranks, [is_common.sum(), BLANK]).take(commonest(real, table, name, keep))


def _pearson(products: Floats, rows: Floats, total: Floats, squares: Floats) -> Floats:
    spread = _spread(rows, total, squares)
    both = np.sqrt(spread * spread.mT)
    r = _over(products - _over(total * total.mT, rows), both).clip(-1, 1)
    return np.array([r, rows * (both > 0)])


def _ratio(owner: Floats, counts: Floats, totals: Floats, squares: Floats) -> Floats:
    rows, labels = owner.T @ counts, owner.T @ (counts > 0)
    spread = _spread(rows, owner.T @ totals, owner.T @ squares)
    within = owner.T @ (squares - _over(totals**2, counts))
    varies = (spread > 0) & (labels > 1) & (rows > labels)
    explained = 1 - _over(within * (rows - 1), spread * (rows - labels))
    return np.asarray(varies * np.array([np.sqrt(explained.clip(0, 1)), rows]))


def _cramer(owner: Floats, counts: Floats) -> Floats:
    margins = counts @ owner
    rows, freedom = owner.T @ margins, owner.T @ (margins > 0) - 1
    beside = margins @ owner.T
    phi2 = owner.T @ _over(counts**2, beside * beside.mT) @ owner - 1
    phi2 -= _over(freedom * freedom.mT, rows - 1)
    corrected = freedom - _over(freedom**2, rows - 1)
    most = np.minimum(corrected, corrected.mT)
    return np.array([np.sqrt(_over(phi2, most).clip(0, 1)), rows * (most > 0)])


def _spread(rows: Floats, total: Floats, squares: Floats) -> Floats:
    """The sum of squared deviations, with what is only rounding error set to 0."""
    spread = squares - _over(total**2, rows)
    return np.where(spread > 1e-10 * squares, spread, 0)


def _over(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0))

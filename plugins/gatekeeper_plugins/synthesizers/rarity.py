"""Keep out of a release every value that fewer than three people have.

Three, since one person entered twice looks like two.
"""

import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gatekeeper.plugin import Floats, Ints, Mask, Table, shared

FEWEST = 3
_NEIGHBOURS = 3
_TRIES = 24


def conceal(real: Table, column: str, drawn: Floats, rng: np.random.Generator) -> Floats:
    """The drawn values, with each rare one replaced by a harmless one nearby."""
    census, values = _census(real, column), drawn.copy()
    pending = np.flatnonzero(np.isin(drawn, census.rare))
    if real.columns[column].is_numeric:
        movable = pending[~np.isin(drawn[pending], real.columns[column].codes)]
        values[pending] = np.nan
        values[movable] = _amounts(real, column).near(drawn[movable], rng)
    else:
        values[pending] = _labels_near(census.common, drawn[pending], rng)
    # What has no harmless neighbour takes another synthetic row's value, or else stays blank.
    lost = pending[np.isnan(values[pending])]
    if 0 < len(lost) < len(values):
        values[lost] = rng.choice(np.delete(values, lost), len(lost))
    return values


@dataclass(frozen=True)
class _Census:
    rare: Floats
    common: Floats


@shared
def _census(real: Table, column: str) -> _Census:
    held = real.values(column)
    if real.people < len(real):
        held = (
            pd.DataFrame({"value": held, "by": real.person}).drop_duplicates()["value"].to_numpy()
        )
    values, people = np.unique(held[~np.isnan(held)], return_counts=True)
    return _Census(values[people < FEWEST], values[people >= FEWEST])


def _labels_near(common: Floats, labels: Floats, rng: np.random.Generator) -> Floats:
    """Neighbours in the alphabet, which in a coding system tend to be neighbours in meaning."""
    if not len(common):
        return np.full(len(labels), np.nan)
    place = np.searchsorted(common, labels)
    low, high = np.maximum(place - _NEIGHBOURS, 0), np.minimum(place + _NEIGHBOURS, len(common))
    return common[rng.integers(low, high)]


@dataclass(frozen=True)
class _Amounts:
    """Where in a numeric column a fresh value may fall."""

    knots: Floats  # the distinct amounts, without the most extreme people's
    banned: Floats
    common: Floats
    scale: float  # amounts times this are whole numbers
    step: int  # what all of those are multiples of
    secret: int

    def near(self, amounts: Floats, rng: np.random.Generator) -> Floats:
        """Move each by a random number of ranks, further at each try. NaN where nothing will do."""
        moved, pending = np.full(len(amounts), np.nan), np.arange(len(amounts))
        if not len(self.knots):
            return moved
        last = len(self.knots) - 1
        ranks, roundness = np.searchsorted(self.knots, amounts).clip(max=last), self._round(amounts)
        for attempt in range(_TRIES):
            reach = max(_NEIGHBOURS, last**0.5 / 2) * 1.5 ** max(attempt - _TRIES // 3, 0)
            rank = ranks[pending] + rng.uniform(-reach, reach, len(pending))
            fresh = self._at(_reflected(rank, last), roundness[pending] // 10 ** (attempt // 2))
            good = self._allowed(fresh)
            moved[pending[good]], pending = fresh[good], pending[~good]
            if not len(pending):
                break
        return moved

    def _round(self, amounts: Floats) -> Floats:
        """The power of ten that each is a multiple of, so that 7,500 does not become 7,483."""
        whole = np.rint(amounts * self.scale)
        return 10.0 ** sum((whole % 10**power == 0) & (whole != 0) for power in range(1, 16))

    def _at(self, ranks: Floats, roundness: Floats) -> Floats:
        grain = np.lcm(np.maximum(roundness, 1).astype(np.int64), self.step)
        exact = np.interp(ranks, np.arange(len(self.knots)), self.knots)
        return np.rint(exact * self.scale / grain) * grain / self.scale

    def _allowed(self, fresh: Floats) -> Mask:
        """Half of the values that nobody has are never used, so a hole does not mark a person."""
        decoy = (
            pd.util.hash_array(pd.util.hash_array(fresh + 0.0) ^ np.uint64(self.secret)) % 2 == 0
        )
        inside = (fresh >= self.knots[0]) & (fresh <= self.knots[-1])
        free = np.isin(fresh, self.common) | ~decoy
        return inside & free & ~np.isin(fresh, self.banned)


@shared
def _amounts(real: Table, column: str) -> _Amounts:
    census, amounts = _census(real, column), real.amounts(column)
    distinct = np.unique(amounts[~np.isnan(amounts)])
    by_person = pd.Series(amounts).groupby(real.person, sort=False)
    lows, highs = by_person.min().nsmallest(FEWEST).dropna(), by_person.max().nlargest(FEWEST)
    knots = distinct[(distinct >= lows.max()) & (distinct <= highs.min()) & (len(lows) == FEWEST)]
    scale, step = _grid(knots, real.columns[column].decimals)
    banned = np.concatenate([census.rare, real.columns[column].codes])
    return _Amounts(knots, banned, census.common, scale, step, zlib.crc32(distinct.tobytes()))


def _grid(amounts: Floats, decimals: int | None) -> tuple[float, int]:
    """The precision of the source, short of what a float can hold exactly."""
    room = int(15 - np.log10(np.abs(amounts).max(initial=0) or 1))
    scale = 10.0 ** (room if decimals is None else min(decimals, room))
    whole: Ints = np.rint(amounts * scale).astype(np.int64)
    return scale, int(np.gcd.reduce(whole)) or 1


def _reflected(ranks: Floats, last: int) -> Floats:
    return last - np.abs(ranks % (2 * last) - last) if last else np.zeros(len(ranks))

"""Fresh amounts near real ones, by smoothing ranks, in the source's own precision and roundness."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gatekeeper.data.inference.cells.precision import canonical
from gatekeeper.data.inference.cells.raw import MILLISECONDS_A_DAY
from gatekeeper.data.schema import ColumnType
from gatekeeper.plugin import Column, Floats, Ints, Mask

NEIGHBOURS = 3
_NEAR_TRIES = 8
_TRIES = 32
_DIGITS = 15  # that a float holds exactly


@dataclass(frozen=True)
class Grid:
    """The values that a column can hold: `origin` and any number of steps, over `scale`."""

    scale: float
    step: int
    origin: int
    calendar: str | None  # for dates, the unit that all of them are the start of

    @classmethod
    def of(cls, column: Column, amounts: Floats) -> "Grid":
        room = min(int(_DIGITS - np.log10(np.abs(amounts).max(initial=0) or 1)), 300)
        scale = 10.0 ** (room if column.decimals is None else min(room, column.decimals))
        calendar = None
        if column.type is ColumnType.DATE:
            scale = MILLISECONDS_A_DAY
            calendar = next((u for u in "YM" if (_start(amounts, u) == amounts).all()), "ms")
        whole = np.rint(amounts * scale).astype(np.int64)
        step = int(np.gcd.reduce(np.diff(whole))) or 1
        return cls(scale, step, int(whole[:1].sum()) % step, calendar)

    def roundness(self, amounts: Floats) -> Floats:
        """The zeros that end each one's count of steps."""
        steps = np.rint((amounts * self.scale - self.origin) / self.step).astype(np.int64)
        zeros, pending = np.zeros(len(steps)), np.flatnonzero(steps)
        while len(pending := pending[steps[pending] % 10 == 0]):
            zeros[pending] += 1
            steps[pending] //= 10
        return zeros

    def snapped(self, amounts: Floats, roundness: Floats) -> Floats:
        if self.calendar in ("Y", "M"):
            return _start(amounts, self.calendar)
        grain = self.step * 10**roundness
        grains = np.rint((amounts * self.scale - self.origin) / grain)
        snapped: Floats = (grains * grain + self.origin) / self.scale
        return snapped if self.calendar else canonical(snapped)


def _start(days: Floats, unit: str) -> Floats:
    dates = np.floor(days).astype(np.int64).astype("datetime64[D]")
    return dates.astype(f"datetime64[{unit}]").astype("datetime64[D]").astype(np.float64)


@dataclass(frozen=True, repr=False)
class Smoother:
    knots: Floats  # the distinct amounts, in order; nothing falls outside them
    grid: Grid
    banned: "pd.Index[float]"
    common: "pd.Index[float]"
    secret: np.uint64

    @classmethod
    def of(cls, column: Column, knots: Floats, rare: Floats, common: Floats) -> "Smoother":
        # From the data and not the seed, so that comparing releases does not reveal the decoys.
        secret = np.uint64(int.from_bytes(hashlib.sha256(rare.tobytes()).digest()[:8]))
        banned = pd.Index(np.union1d(rare, column.codes), dtype=float)
        return cls(knots, Grid.of(column, knots), banned, pd.Index(common), secret)

    def near(self, amounts: Floats, rng: np.random.Generator) -> Floats:
        """Each moved by a random number of ranks, or NaN where nothing is allowed.

        The first tries keep its roundness, so 7,500 may become 7,300 but not 7,483. Later ones
        let go of that, and reach further.
        """
        moved, pending = np.full(len(amounts), np.nan), np.arange(len(amounts))
        ranks, roundness = self.knots.searchsorted(amounts), self.grid.roundness(amounts)
        for attempt in range(_TRIES if len(self.knots) else 0):
            late = max(attempt + 1 - _NEAR_TRIES, 0)
            wanted = np.maximum(roundness[pending] - late, 0)
            fresh = self.grid.snapped(self._jittered(ranks[pending], 1.4**late, rng), wanted)
            good = self._allowed(fresh) & (late > 0 or self.grid.roundness(fresh) == wanted)
            moved[pending[good]], pending = fresh[good], pending[~good]
            if not len(pending):
                break
        return moved

    def _jittered(self, ranks: Ints, widening: float, rng: np.random.Generator) -> Floats:
        """Reflected at both ends, where values would otherwise pile up."""
        last = max(len(self.knots) - 1, 1)
        reach = max(NEIGHBOURS, last**0.5 / 2) * widening
        shifted = ranks.clip(max=last) + rng.uniform(-reach, reach, len(ranks))
        inside = last - np.abs(shifted % (2 * last) - last)
        return np.asarray(np.interp(inside, np.arange(len(self.knots)), self.knots))

    def _allowed(self, fresh: Floats) -> Mask:
        """Half of the values that nobody has are decoys, never used, so a hole marks no person."""
        decoy = pd.util.hash_array(fresh.view(np.uint64) ^ self.secret) % 2 == 0
        values = pd.Index(fresh)
        free = (self.common.get_indexer(values) >= 0) | ~decoy
        inside = (self.knots[0] <= fresh) & (fresh <= self.knots[-1])
        return np.asarray(inside & free & (self.banned.get_indexer(values) < 0))

"""Undo what was done to a column of amounts, by putting its ranks on the real scale."""

import math

import numpy as np

from gatekeeper.plugin import Floats

_GRID = np.linspace(0.02, 0.98, 49)
_CHANCE = 1.5  # two samples of one population are further apart one time in fifty


def distance(real: Floats, release: Floats, people: tuple[float, ...] = (math.inf,) * 2) -> float:
    """Kolmogorov's distance between two sorted samples, or 0 where chance may explain it.

    A sample counts for no more than the people behind it.
    """
    if not len(real) or not len(release):
        return 0.0
    at = np.concatenate([_sketch(real), _sketch(release)])
    below = [side.searchsorted(at, "right") / len(side) for side in (real, release)]
    gap = float(np.abs(below[0] - below[1]).max())
    variance = sum(
        1 / min(len(side), most) for side, most in zip((real, release), people, strict=True)
    )
    return gap if gap > _CHANCE * math.sqrt(variance) else 0.0


def on_real_scale(real: Floats, amounts: Floats) -> Floats:
    """Amounts as the values of the sorted real sample that they stand for. Blanks stay blank.

    A shift or a change of unit is tried first, since ranks are noisier than either.
    """
    present = ~np.isnan(amounts)
    values, place, counts = np.unique(amounts[present], return_inverse=True, return_counts=True)
    ours, theirs = _sketch(real), _sketch(np.repeat(values, counts))
    for factor in (1, _spread(ours) / _spread(theirs)):
        meant = _nearest(real, (values - theirs.mean()) * factor + ours.mean())
        if not distance(real, np.repeat(meant, counts)):
            break
    else:
        meant = real[((np.cumsum(counts) - counts / 2) / present.sum() * len(real)).astype(int)]
    scaled = amounts.copy()
    scaled[present] = meant[place]
    return scaled


def _nearest(real: Floats, amounts: Floats) -> Floats:
    return np.asarray(real[(real[:-1] / 2 + real[1:] / 2).searchsorted(amounts)])


def looks_mirrored(real: Floats, release: Floats) -> bool:
    """Whether the release has the real shape far more nearly when it is read backwards."""
    ours, theirs = ((s - s.mean()) / _spread(s) for s in (_sketch(real), _sketch(release)))
    return bool(3 * np.linalg.norm(ours + theirs[::-1]) < np.linalg.norm(ours - theirs))


def _spread(sketch: Floats) -> float:
    return float(np.abs(sketch - sketch.mean()).mean()) or 1.0


def _sketch(ordered: Floats) -> Floats:
    return np.asarray(ordered[(_GRID * len(ordered)).astype(int)])

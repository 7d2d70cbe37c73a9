"""Histograms, maps, curves and matrices, from the rows that metrics hand over."""

import math
from collections.abc import Mapping
from itertools import accumulate

import numpy as np

from gatekeeper.data.table import Floats
from gatekeeper.exhibits import DensityMap, Heatmaps, Histogram, RocCurves, Sample, Side
from gatekeeper.report.charts import Bins, Matrix
from gatekeeper.report.disclosure.bins import binned, core, known, number_edges, part_of
from gatekeeper.report.disclosure.means import fences
from gatekeeper.report.disclosure.people import people_in, pool_neighbours, tally
from gatekeeper.report.figure import FEWEST

_SHADES = 5
_CURVE_STEPS = 40
_MOST_NAMES = 25

Curve = tuple[tuple[float, float], ...]


def histogram(exhibit: Histogram) -> Bins | None:
    """It spans every side's core, so that a heap of copies at distance 0 is seen."""
    samples = {side: known(sample) for side, sample in exhibit.samples.items()}
    real = samples.get(Side.REAL) or next(iter(samples.values()))
    ends = [end for sample in samples.values() for end in core(sample) or ()]
    if not ends or (limits := fences(real)) is None:
        return None
    low, high = np.clip([min(ends), max(ends)], *limits)
    return binned(samples, number_edges(low, high, real))


def density(exhibit: DensityMap) -> dict[Side, tuple[str, ...]]:
    """No coordinate is kept, and a cell with under ten people looks like an empty one."""
    samples = {s: part_of(x, np.isfinite(x.values.sum(axis=1))) for s, x in exhibit.samples.items()}
    real = samples.get(Side.REAL) or next(iter(samples.values()))
    limits = [core(Sample(axis, real.person)) for axis in real.values.T]
    spans = [span for span in limits if span and span[0] < span[1]]
    if len(spans) < 2:
        return {}
    size = min(max(round(math.sqrt(len(real.person) / 12)), 4), 24)
    shares = {side: _shares(sample, np.array(spans), size) for side, sample in samples.items()}
    if not (fullest := max(share.max() for share in shares.values())):
        return {}
    shades = {s: np.ceil(_SHADES * np.sqrt(x / fullest)).astype(int) for s, x in shares.items()}
    return {side: tuple("".join(map(str, row)) for row in grid) for side, grid in shades.items()}


def _shares(sample: Sample, spans: Floats, size: int) -> Floats:
    """The spans fill the grid but for its border, which takes all that lies beyond."""
    scaled = (sample.values - spans[:, 0]) / (spans[:, 1] - spans[:, 0])
    across, up = np.clip(scaled * (size - 1) + 0.5, 0, size - 1).astype(np.int64).T
    cells = (size - 1 - up) * size + across
    shown = people_in(cells, sample.person, size * size) >= FEWEST
    rows = np.bincount(cells, minlength=size * size) * shown
    return (rows / max(len(cells), 1)).reshape(size, size)


def curves(exhibit: RocCurves) -> dict[Side, Curve]:
    found = {side: _curve(exhibit, scores) for side, scores in exhibit.scores.items()}
    return {side: curve for side, curve in found.items() if len(curve) > 2}


def _curve(exhibit: RocCurves, scores: Floats) -> Curve:
    """Each step passes ten or more of the cases, or none, and likewise of the others."""
    if exhibit.truth.all() or not exhibit.truth.any():
        return ()
    cuts = np.unique(np.quantile(-scores, np.arange(1, _CURVE_STEPS) / _CURVE_STEPS))
    steps = np.searchsorted(cuts, -scores)
    classes = [(steps[rows], exhibit.person[rows]) for rows in (~exhibit.truth, exhibit.truth)]
    pooled = pool_neighbours(tally(classes, len(cuts) + 1))
    others, cases = ([0, *accumulate(cell.rows[kind] for cell in pooled)] for kind in (0, 1))
    if not pooled:
        return ()
    return tuple(
        (round(x / others[-1], 2), round(y / cases[-1], 2))
        for x, y in zip(others, cases, strict=True)
    )


def associations(exhibit: Heatmaps, eligible: list[int]) -> tuple[list[int], dict[Side, Matrix]]:
    """Of the `eligible` columns, those whose associations differ most, and their matrices."""
    known = {s: np.where(exhibit.people >= FEWEST, m, np.nan) for s, m in exhibit.matrices.items()}
    worst = sorted(eligible, key=_gaps(known).__getitem__, reverse=True)
    chosen = sorted(worst[:_MOST_NAMES])
    return chosen, {side: _matrix(cells[np.ix_(chosen, chosen)]) for side, cells in known.items()}


def _gaps(matrices: Mapping[Side, Floats]) -> list[float]:
    spread = np.ptp(np.stack(list(matrices.values())), axis=0)
    return [float(total) for total in np.nansum(spread, axis=1)]


def _matrix(cells: Floats) -> Matrix:
    rows = cells.round(2).tolist()
    return tuple(tuple(cell + 0.0 if math.isfinite(cell) else None for cell in row) for row in rows)

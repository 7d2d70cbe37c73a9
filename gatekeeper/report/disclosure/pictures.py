"""Histograms, maps, curves and matrices, from the rows that metrics hand over."""

import math
from collections.abc import Mapping
from itertools import accumulate

import numpy as np

from gatekeeper.data.table import Floats
from gatekeeper.exhibits import DensityMap, FollowUp, Heatmaps, Histogram, RocCurves, Sample, Side
from gatekeeper.report.charts import Bins, Curve, Matrix
from gatekeeper.report.disclosure.bins import binned, core, number_edges
from gatekeeper.report.disclosure.noise import Noise
from gatekeeper.report.disclosure.people import known, part_of, pool_neighbours, tally
from gatekeeper.report.disclosure.source import Source
from gatekeeper.report.figure import FEWEST, ticks
from gatekeeper.stats.counting import people_in

_SHADES = 5
_CURVE_STEPS = 40
_SURVIVAL_STEPS = 24
_MOST_NAMES = 25
_FAR = 3  # lengths of the real range by which a histogram may reach beyond it


def histogram(exhibit: Histogram, source: Source) -> Bins | None:
    """It spans every side's core, so that a heap of copies at distance 0 is seen."""
    samples = {side: known(sample) for side, sample in exhibit.samples.items()}
    real = samples.get(Side.REAL) or next(iter(samples.values()))
    if (inner := core(real)) is None:
        return None
    ends = [end for sample in samples.values() for end in core(sample) or ()]
    reach = _FAR * (inner[1] - inner[0])
    low, high = np.clip([min(ends), max(ends)], inner[0] - reach, inner[1] + reach)
    return binned(samples, number_edges(low, high, real), source, exhibit.title)


def density(exhibit: DensityMap, source: Source) -> dict[Side, tuple[str, ...]]:
    """No coordinate is kept, and a cell with few people looks like an empty one."""
    samples = {s: part_of(x, np.isfinite(x.values.sum(axis=1))) for s, x in exhibit.samples.items()}
    real = samples.get(Side.REAL) or next(iter(samples.values()))
    limits = [core(Sample(axis, real.person)) for axis in real.values.T]
    spans = [span for span in limits if span and span[0] < span[1]]
    if len(spans) < 2:
        return {}
    size = min(max(round(math.sqrt(len(real.person) / 16)), 4), 24)
    shares = {
        side: _shares(sample, np.array(spans), source.noise_on(side).grid(size**2, exhibit.title))
        for side, sample in samples.items()
    }
    if not (fullest := max(share.max() for share in shares.values())):
        return {}
    shades = {s: np.ceil(_SHADES * np.sqrt(x / fullest)).astype(int) for s, x in shares.items()}
    return {side: tuple("".join(map(str, row)) for row in grid) for side, grid in shades.items()}


def _shares(sample: Sample, spans: Floats, noise: Floats) -> Floats:
    """The spans fill the grid but for its border, which takes all that lies beyond."""
    size = math.isqrt(len(noise))
    scaled = (sample.values - spans[:, 0]) / (spans[:, 1] - spans[:, 0])
    across, up = np.clip(scaled * (size - 1) + 0.5, 0, size - 1).astype(np.int64).T
    cells = (size - 1 - up) * size + across
    people = people_in(cells, sample.person, size * size)
    shown = people + noise.clip(max=0) >= FEWEST
    rows = np.bincount(cells, minlength=size * size) * (1 + noise / people.clip(1)) * shown
    return np.asarray(rows / max(len(cells), 1)).reshape(size, size)


def roc_curve(exhibit: RocCurves, side: Side, noise: Noise) -> Curve:
    """Each step passes ten or more of the cases, and likewise of the others."""
    scores, least = exhibit.scores[side], noise.threshold(exhibit.title)
    cuts = np.unique(np.quantile(-scores, np.arange(1, _CURVE_STEPS) / _CURVE_STEPS))
    steps = np.searchsorted(cuts, -scores)
    classes = [(steps[rows], exhibit.person[rows]) for rows in (~exhibit.truth, exhibit.truth)]
    pooled = pool_neighbours(tally(classes, len(cuts) + 1), lambda step: all(step.holds(least)))
    if len(pooled) < 2:
        return ()
    others, cases = (
        [0, *accumulate(s.rows[kind] + noise.people(side, kind, s.members) for s in pooled)]
        for kind in (0, 1)
    )
    return tuple(
        (round(x / others[-1], 2), round(y / cases[-1], 2))
        for x, y in zip(others, cases, strict=True)
    )


def survival_curve(follow_up: FollowUp, noise: Noise, name: str) -> Curve:
    """The Kaplan–Meier estimate at round times, with ten or more people's events between them
    and ten or more people still followed at the last."""
    least, time = noise.threshold(name), follow_up.time
    if (inner := core(Sample(time, follow_up.person))) is None or inner[1] <= 0:
        return ()
    grid = np.array([t for t in ticks(0, inner[1], _SURVIVAL_STEPS) if 0 < t < inner[1]])
    ended = follow_up.event & (time <= grid.max(initial=0))
    events = tally([(np.searchsorted(grid, time[ended]), follow_up.person[ended])], len(grid) or 1)
    moments, deaths = np.unique(time[ended], return_counts=True)
    at_risk = len(time) - np.searchsorted(np.sort(time), moments)
    hazard = np.concatenate([[0], np.cumsum(-np.log1p(-deaths / at_risk))])
    points, before, total = [(0.0, 1.0)], 0.0, 0.0
    for step in pool_neighbours(events, lambda step: all(step.holds(least))):
        end = float(grid[step.members[-1]])
        reached = float(hazard[np.searchsorted(moments, end, "right")])
        total += (reached - before) * (1 + noise.people(name, end) / step.rows[0])
        before = reached
        points.append((end, round(math.exp(-total), 3)))
    return tuple(points) if points[1:] else ()


def associations(
    exhibit: Heatmaps, eligible: list[int], source: Source
) -> tuple[list[int], dict[Side, Matrix]]:
    """Of the `eligible` columns, those whose associations differ most, and their matrices."""
    shown = {}
    for side, matrix in exhibit.matrices.items():
        noise = np.triu(
            source.noise_on(side).grid(matrix.size, exhibit.title).reshape(matrix.shape), 1
        )
        cells = (matrix + (noise + noise.T) / exhibit.people.clip(1) / 2).clip(-1, 1)
        shown[side] = np.where(exhibit.people >= FEWEST, cells, np.nan).round(2)
    worst = sorted(eligible, key=_gaps(shown).__getitem__, reverse=True)
    chosen = sorted(worst[:_MOST_NAMES])
    return chosen, {side: _matrix(cells[np.ix_(chosen, chosen)]) for side, cells in shown.items()}


def _gaps(matrices: Mapping[Side, Floats]) -> list[float]:
    spread = np.ptp(np.stack(list(matrices.values())), axis=0)
    return [float(total) for total in np.nansum(spread, axis=1)]


def _matrix(cells: Floats) -> Matrix:
    rows = cells.tolist()
    return tuple(tuple(cell + 0.0 if math.isfinite(cell) else None for cell in row) for row in rows)

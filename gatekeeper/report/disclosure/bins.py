"""Histograms whose edges are round, and well inside the real extremes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gatekeeper.data.table import Floats, Mask
from gatekeeper.exhibits import Sample, Side
from gatekeeper.report.charts import Bins
from gatekeeper.report.disclosure.people import inner_range, pool_neighbours, tally
from gatekeeper.report.figure import FEWEST
from gatekeeper.report.rounding import round_step, rounded
from gatekeeper.report.wording import plain

_MOST_STEPS = 24
_TAIL = 0.01  # the share of people beyond each outer edge, where that is more than ten


@dataclass(frozen=True)
class Edges:
    values: Floats
    labels: tuple[str, ...]
    below: str = ""


def part_of(sample: Sample, rows: Mask) -> Sample:
    return Sample(sample.values[rows], sample.person[rows])


def known(sample: Sample) -> Sample:
    return part_of(sample, np.isfinite(sample.values))


def core(sample: Sample) -> tuple[float, float] | None:
    """The range inside the extremes, where there are enough people to have one."""
    return inner_range(sample, lambda people: max(FEWEST, int(_TAIL * people)))


def number_edges(low: float, high: float, sample: Sample) -> Edges:
    """Above `low` and up to `high`, so that each open end holds everyone at or beyond them."""
    is_whole = bool((sample.values % 1 == 0).all())
    values, step = _steps(low, high, _most_steps(sample), is_whole)
    below = plain(values[0] - 1) if is_whole and step == 1 and len(values) else ""
    return Edges(values, tuple(map(plain, values)), below)


def date_edges(low: float, high: float, sample: Sample) -> Edges:
    """On the first of a year or a month, where the dates span enough of them."""
    unit = "Y" if high - low > 6 * 365 else "M" if high - low > 180 else "D"
    calendar = f"datetime64[{unit}]"
    start, end = np.floor([low, high]).astype("datetime64[D]").astype(calendar).astype(np.int64)
    origin = 1970 if unit == "Y" else 0  # so that the years are round ones
    steps, _ = _steps(start + origin, end + origin, _most_steps(sample), is_whole=True)
    dates = (steps - origin).astype(np.int64).astype(calendar)
    return Edges(dates.astype("datetime64[D]").astype(np.float64), tuple(map(str, dates)))


def binned(samples: Mapping[Side, Sample], edges: Edges) -> Bins | None:
    """Nothing where pooling leaves only one bin."""
    placed = [
        (np.searchsorted(edges.values, s.values, "right"), s.person) for s in samples.values()
    ]
    cells = pool_neighbours(tally(placed, len(edges.values) + 1))
    if len(cells) < 2:
        return None
    shares = {
        side: tuple(rounded(cell.rows[index] / max(len(sample.values), 1), 2) for cell in cells)
        for index, (side, sample) in enumerate(samples.items())
    }
    widths = tuple(len(cell.members) for cell in cells)
    return Bins(edges=edges.labels, below=edges.below, widths=widths, shares=shares)


def _most_steps(sample: Sample) -> int:
    return min(max(len(sample.values) // 20, 4), _MOST_STEPS)


def _steps(low: float, high: float, most: int, is_whole: bool) -> tuple[Floats, float]:
    if not 0 < high - low < math.inf:
        return np.empty(0), 1
    step = max(round_step((high - low) / most), 1 if is_whole else 0)
    indices = range(math.floor(low / step + 1e-9) + 1, math.floor(high / step + 1e-9) + 1)
    return np.array([rounded(index * step, 14) for index in indices]), step

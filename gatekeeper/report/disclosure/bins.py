"""Histograms whose edges are round, and well inside the real extremes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gatekeeper.data.table import Floats, Ints
from gatekeeper.exhibits import Sample, Side
from gatekeeper.report.charts import Bins
from gatekeeper.report.disclosure.people import Bin, are_whole, inner_range, pool_neighbours, tally
from gatekeeper.report.disclosure.source import Source
from gatekeeper.report.figure import FEWEST, round_step, rounded
from gatekeeper.report.wording import plain

_MOST_STEPS = 24
_TAIL = 0.01  # the share of people beyond each outer edge, where that is more than ten


@dataclass(frozen=True)
class Edges:
    values: Floats
    labels: tuple[str, ...]
    below: str = ""
    heap: float | None = None  # a value with a bin of its own, after the others

    def bins_of(self, values: Floats) -> Ints:
        bins = np.searchsorted(self.values, values, "right")
        return (
            bins if self.heap is None else np.where(values == self.heap, len(self.values) + 1, bins)
        )


def core(sample: Sample) -> tuple[float, float] | None:
    """The range inside the extremes, where there are enough people to have one."""
    return inner_range(sample, lambda people: max(FEWEST, int(_TAIL * people)))


def number_edges(low: float, high: float, sample: Sample, heap: float | None = None) -> Edges:
    """Above `low` and up to `high`, so that each open end holds everyone at or beyond them."""
    is_whole = are_whole(sample.values)
    values, step = _steps(low, high, _most_steps(sample), is_whole)
    below = plain(values[0] - 1) if is_whole and step == 1 and len(values) else ""
    return Edges(values, tuple(map(plain, values)), below, heap)


def date_edges(low: float, high: float, sample: Sample) -> Edges:
    """On the first of a year or a month, where the dates span enough of them."""
    unit = "Y" if high - low > 6 * 365 else "M" if high - low > 180 else "D"
    calendar = f"datetime64[{unit}]"
    start, end = np.floor([low, high]).astype("datetime64[D]").astype(calendar).astype(np.int64)
    origin = 1970 if unit == "Y" else 0  # so that the years are round ones
    steps, _ = _steps(start + origin, end + origin, _most_steps(sample), is_whole=True)
    dates = (steps - origin).astype(np.int64).astype(calendar)
    return Edges(dates.astype("datetime64[D]").astype(np.float64), tuple(map(str, dates)))


def binned(samples: Mapping[Side, Sample], edges: Edges, source: Source, name: str) -> Bins | None:
    """Nothing where pooling leaves only one bin."""
    least = source.noise.threshold(name)
    each_has = max(len(next(iter(samples.values())).values) / source.population, 1)  # rows

    def is_enough(each: Bin) -> bool:
        # A heap on one side must be seen, so the other sides' few are drawn as none.
        holds = each.holds(least)
        return all(holds) or any(
            h and n >= 4 * least * each_has for h, n in zip(holds, each.rows, strict=True)
        )

    placed = [(edges.bins_of(sample.values), sample.person) for sample in samples.values()]
    *steps, heap = tally(placed, len(edges.values) + 2)
    pooled = pool_neighbours(steps, is_enough)
    has_heap = edges.heap is not None and bool(pooled) and is_enough(heap)
    if len(pooled) + has_heap < 2:
        return None

    def share(each: Bin, at: int, side: Side) -> float:
        rows, noise = len(samples[side].values), source.noise_on(side).people(name, each.members)
        noisy = min((each.rows[at] + noise * each_has) / rows, 1) if each.holds(least)[at] else 0
        return rounded(max(noisy, 0), 2)

    sides = list(enumerate(samples))
    return Bins(
        edges=edges.labels,
        below=edges.below,
        widths=tuple(len(each.members) for each in pooled),
        shares={side: tuple(share(each, at, side) for each in pooled) for at, side in sides},
        heap=plain(rounded(edges.heap or 0, 6)) if has_heap else "",
        heap_shares={side: share(heap, at, side) for at, side in sides if has_heap},
    )


def _most_steps(sample: Sample) -> int:
    return min(max(len(sample.values) // 20, 4), _MOST_STEPS)


def _steps(low: float, high: float, most: int, is_whole: bool) -> tuple[Floats, float]:
    if not 0 < high - low < math.inf:
        return np.empty(0), 1
    step = max(round_step((high - low) / most), 1 if is_whole else 0)
    indices = range(math.floor(low / step + 1e-9) + 1, math.floor(high / step + 1e-9) + 1)
    return np.array([rounded(index * step, 14) for index in indices]), step

"""Distributions: synthetic as a light area, and real as a dark line over it."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate, islice, pairwise

from gatekeeper.exhibits import Side
from gatekeeper.report.charts import Bins, Distribution, Level, Profile, Profiles
from gatekeeper.report.charts.canvas import HALF, Canvas, Scale, fitted, text_width
from gatekeeper.report.wording import with_unit

_PANEL = 160  # three fit across a page
_PANEL_HEIGHT = 76
_HEAP_WIDTH = 16


def panels(chart: Profiles, most: int | None) -> list[tuple[str, Canvas]]:
    """The first columns that have anything to draw."""
    drawn = ((column.name, _panel(column, chart.rows)) for column in chart.columns)
    return list(islice(((name, canvas) for name, canvas in drawn if canvas), most))


def _panel(profile: Profile, rows: Mapping[Side, int]) -> Canvas | None:
    canvas = Canvas(_PANEL, _PANEL_HEIGHT)
    canvas.label(
        0, 8, fitted(with_unit(profile.name, profile.unit), _PANEL / 1.2), "start", "title"
    )
    if profile.bins:
        _histogram(canvas, profile.bins, Scale(0, 1, _PANEL_HEIGHT - 14, 13))
    elif len(profile.levels) > 1 and not profile.summaries:
        _labels(canvas, profile.levels, rows)
    else:
        return None
    return canvas


def distribution(chart: Distribution) -> Canvas:
    canvas = Canvas(HALF, 125)
    canvas.legend([*chart.bins.shares], lines=(Side.REAL, Side.HOLDOUT))
    _histogram(canvas, chart.bins, Scale(0, 1, 100, 15))
    canvas.label(HALF / 2, 120, fitted(chart.axis, 260))
    return canvas


def _histogram(canvas: Canvas, bins: Bins, y: Scale) -> None:
    """A bin's area is its share, so pooled bins are as high as their parts' mean."""
    x = Scale(0, sum(bins.widths), _HEAP_WIDTH + 12 if bins.heap else 2, canvas.width - 8)
    if bins.heap:
        _heap(canvas, bins, y)
    spans = list(pairwise(accumulate(bins.widths, initial=0)))
    heights = {
        side: [share / width for share, width in zip(shares, bins.widths, strict=True)]
        for side, shares in bins.shares.items()
    }
    top = max(map(max, heights.values())) or 1
    for side, bars in heights.items():
        steps = [
            (x(end), y(bar / top)) for span, bar in zip(spans, bars, strict=True) for end in span
        ]
        outline = [(x.start, y.start), *steps, (x.end, y.start)]
        if side is Side.SYNTHETIC:
            canvas.area(side, outline)
        else:
            canvas.line(f"{side}-line", outline)
    canvas.line("axis", [(x.start, y.start), (x.end, y.start)])
    for place, text in _marks(bins, x):
        canvas.line("axis", [(place, y.start), (place, y.start + 2)])
        canvas.label(place, y.start + 9, text)


def _heap(canvas: Canvas, bins: Bins, y: Scale) -> None:
    """On a scale of its own, from none of the rows to all, or it would flatten the others."""
    canvas.box("track", 2, y.end, _HEAP_WIDTH, y.start)
    for side, share in bins.heap_shares.items():
        if side is Side.SYNTHETIC:
            canvas.box(side, 4, y(share), _HEAP_WIDTH - 2, y.start)
        else:
            canvas.line(f"{side}-line", [(2, y(share)), (_HEAP_WIDTH, y(share))])
    canvas.label(2, y.start + 9, fitted(f"={bins.heap}", _HEAP_WIDTH + 10), "start")


def _marks(bins: Bins, x: Scale) -> list[tuple[float, str]]:
    """The roundest edges that fit, and at most five."""
    marks = [(x(index), edge) for index, edge in enumerate(bins.edges, 1)]
    if bins.below:
        texts = [f"≤{bins.below}", *bins.edges[:-1], f"≥{bins.edges[-1]}"]
        marks = [(x(index + 0.5), text) for index, text in enumerate(texts)]
    room = max(text_width(text) for _, text in marks)
    least = math.ceil(max((room + 6) / (x(1) - x(0)), len(marks) / 5))
    inside = [
        (place, text)
        for place, text in marks
        if x.start - 2 + room / 2 <= place <= x.end + 8 - room / 2
    ]
    if least == 1:
        return inside
    choices = [inside[start::every] for every in range(least, least + 3) for start in range(every)]
    return min(filter(None, choices), key=lambda c: (len(c) < 3, _digits(c)), default=[])


def _digits(marks: list[tuple[float, str]]) -> float:
    """How many an average label has that matter. A last 5 counts as half."""
    digits = [text.replace(",", "").rstrip("0") for _, text in marks]
    return sum(len(text) - text.endswith("5") / 2 for text in digits) / len(marks)


def _labels(canvas: Canvas, levels: Sequence[Level], rows: Mapping[Side, int]) -> None:
    shares = [
        (level.label, {s: n / rows[s] for s, n in level.rows.items() if isinstance(n, int)})
        for level in levels[:7]
    ]
    top = max(share for _, by_side in shares for share in by_side.values()) or 1
    left = min(max(text_width(label) for label, _ in shares), 72) + 3
    x, step = Scale(0, top, left, _PANEL - 10), min(60 / len(shares), 15)
    for index, (label, by_side) in enumerate(shares):
        middle = 13 + step * (index + 0.5)
        canvas.label(left - 3, middle + 2.4, fitted(label, left - 3), "end")
        length = x(by_side.get(Side.SYNTHETIC, 0))
        canvas.box("synthetic", left, middle - step * 0.32, length, middle + step * 0.32)
        real = x(by_side.get(Side.REAL, 0))
        canvas.line("real-line", [(real, middle - step * 0.45), (real, middle + step * 0.45)])

"""The charts of named analyses: forest plots and survival curves."""

import math
from collections.abc import Callable, Sequence

from gatekeeper.exhibits import Side
from gatekeeper.model.measurement import Unit
from gatekeeper.report.charts import Forest, Survival
from gatekeeper.report.charts.canvas import Canvas, Scale, fitted, text_width, tick_text
from gatekeeper.report.figure import ticks
from gatekeeper.report.wording import plain

_WIDTH = 340  # which is still legible on a phone
_ROW = 15
_PANEL_HEIGHT = 118
_ACROSS = 2
_RATIOS = (1.25, 1.5, 2, 3, 5, 10, 20, 100)


def forest(chart: Forest) -> Canvas:
    """An interval too long for the axis runs to its end."""
    canvas = Canvas(_WIDTH, 38 + _ROW * len(chart.terms))
    left = min(max(map(text_width, chart.terms)), 140) + 8
    figures = [figure for sides in chart.terms.values() for figure in sides.values()]
    ends = [end for figure in figures for end in figure.ends] or [1.0]
    marks = _ratio_ticks(ends) if chart.is_ratio else ticks(min(0, *ends), max(0, *ends), 5)
    scale: Callable[[float], float] = math.log if chart.is_ratio else float
    along, bottom = Scale(scale(marks[0]), scale(marks[-1]), left, _WIDTH - 16), canvas.height - 25
    for mark in marks:
        place = along(scale(mark))
        canvas.line("grid" if scale(mark) else "axis", [(place, 13), (place, bottom)])
        canvas.label(place, bottom + 9, plain(mark))
    canvas.label((left + _WIDTH) / 2, bottom + 20, chart.axis + ", on a log scale" * chart.is_ratio)
    canvas.legend([Side.REAL, Side.SYNTHETIC])
    for index, (term, sides) in enumerate(chart.terms.items()):
        middle = 13 + _ROW * (index + 0.5)
        canvas.label(left - 6, middle + 2.4, fitted(term, left - 6), "end", "name")
        for side, figure in sides.items():
            if figure.value is not None:
                y = middle + (-2.8 if side is Side.REAL else 2.8)
                canvas.line("whisker", [(along(scale(end)), y) for end in figure.ends])
                canvas.dot(side, along(scale(figure.value)), y, 2.4)
    return canvas


def _ratio_ticks(ends: Sequence[float]) -> list[float]:
    """Round ratios either side of 1, as far as the estimates reach."""
    reach = max(max(ends), 1 / min(ends))
    steps = (1.05, 1.1, *_RATIOS[:1]) if reach <= _RATIOS[0] else _RATIOS[reach > 2 :]
    above = [1.0, *(float(step) for step in steps)]
    below = [float(f"{1 / step:.2g}") for step in above]
    first = next((at for at, mark in enumerate(below) if mark <= min(ends)), len(below) - 1)
    last = next((at for at, mark in enumerate(above) if mark >= max(ends)), len(above) - 1)
    return sorted({*below[: max(first, 1) + 1], *above[: max(last, 1) + 1]})


def survival(chart: Survival) -> Canvas:
    """A panel for each group, all on the same axes."""
    across = min(len(chart.groups), _ACROSS)
    pitch = _WIDTH / _ACROSS
    canvas = Canvas(_WIDTH, 22 + _PANEL_HEIGHT * math.ceil(len(chart.groups) / across))
    canvas.legend([Side.REAL, Side.SYNTHETIC], lines=[*Side])
    points = [point for sides in chart.groups.values() for c in sides.values() for point in c]
    times = ticks(0, max(time for time, _ in points), 4)
    shares = ticks(min(0.99, *(share for _, share in points)), 1, 4)
    for index, (name, sides) in enumerate(chart.groups.items()):
        left, top = pitch * (index % across), 14 + _PANEL_HEIGHT * (index // across)
        x = Scale(0, times[-1], left + 28, left + pitch - 14)
        y = Scale(shares[0], 1, top + _PANEL_HEIGHT - 16, top + 14)
        canvas.label(x.start, top + 8, fitted(name, pitch / 1.2 - 28), "start", "title")
        for share in shares:
            canvas.line("grid", [(x.start, y(share)), (x.end, y(share))])
            if not index % across:
                canvas.label(x.start - 3, y(share) + 2.5, tick_text(share, Unit.SHARE), "end")
        for time in times:
            canvas.label(x(time), y.start + 9, plain(time))
        for side, curve in sides.items():
            canvas.line(f"{side}-line", [(x(time), y(share)) for time, share in curve])
    canvas.label(pitch * across / 2, canvas.height - 4, fitted(chart.axis, pitch))
    return canvas

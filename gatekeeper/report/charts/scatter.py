"""Labelled points with their intervals, such as releases by privacy and fidelity."""

from collections.abc import Sequence
from dataclasses import dataclass

from gatekeeper.model.measurement import Unit
from gatekeeper.report.charts.canvas import FULL, Canvas, Scale, fitted, text_width, x_axis, y_axis
from gatekeeper.report.figure import Figure, ticks

Pair = tuple[float, float]


@dataclass(frozen=True)
class Point:
    label: str
    x: Figure
    y: Figure
    passed: bool = True  # a circle; otherwise a diamond


def scatter(
    points: Sequence[Point],
    x_name: str,
    y_name: str,
    x_unit: Unit = Unit.NUMBER,
    y_unit: Unit = Unit.NUMBER,
) -> Canvas | None:
    """A point with a suppressed value is left out. Nothing, where that is all of them."""
    shown = [point for point in points if None not in (point.x.value, point.y.value)]
    if not shown:
        return None
    canvas = Canvas(FULL, 210)
    across, up = _ticks([p.x for p in shown]), _ticks([p.y for p in shown])
    x, y = Scale(across[0], across[-1], 44, 380), Scale(up[0], up[-1], 184, 8)
    x_axis(canvas, x, y, across, x_name, x_unit)
    y_axis(canvas, x, y, up, y_name, y_unit)
    places = [(x(point.x.value or 0), y(point.y.value or 0)) for point in shown]
    spans = [(x(min(point.x.ends)), x(max(point.x.ends))) for point in shown]
    _name(canvas, [point.label for point in shown], places, spans)
    for point, (left, top) in zip(shown, places, strict=True):
        canvas.line("whisker", [(x(end), top) for end in point.x.ends])
        canvas.line("whisker", [(left, y(end)) for end in point.y.ends])
    for point, place in zip(shown, places, strict=True):
        if point.passed:
            canvas.dot("synthetic", *place, 3.5)
        else:
            canvas.diamond("failed", *place, 4.2)
    return canvas


def _ticks(figures: Sequence[Figure]) -> list[float]:
    ends = [end for figure in figures for end in figure.ends]
    return ticks(min(ends), max(ends), 6)


def _name(
    canvas: Canvas, names: Sequence[str], places: Sequence[Pair], spans: Sequence[Pair]
) -> None:
    """Each name takes the nearest free line beside its point, and a leader joins the two."""
    taken = [(a - 4, b + 4, top) for (a, b), (_, top) in zip(spans, places, strict=True)]
    for name, (left, top) in zip(names, places, strict=True):
        start = left + 10
        text = fitted(name, min(140, canvas.width - start))
        end = start + text_width(text)
        lines = sorted((top + 3 * n for n in range(-60, 60)), key=lambda t: abs(t - top))
        free = (
            line
            for line in lines
            if 4 < line < 180
            and not any(a < end and start < b and abs(line - t) < 8 for a, b, t in taken)
        )
        line = next(free, top)
        taken.append((start, end, line))
        canvas.line("axis", [(left, top), (start - 1.5, line)])
        canvas.label(start, line + 2.5, text, "start", "name")

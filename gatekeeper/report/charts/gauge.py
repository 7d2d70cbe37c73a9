"""One value on a line, with its interval, its reference and the policy's limits."""

from collections.abc import Callable, Sequence

from gatekeeper.report.charts.canvas import FULL, Canvas, Scale, text_width
from gatekeeper.report.disclosed import Definition, Zone
from gatekeeper.report.figure import Figure

_WIDTH, _HEIGHT, _MIDDLE = 80, 12, 6


def gauge(figure: Figure, definition: Definition, zones: Sequence[Zone] = ()) -> Canvas | None:
    """Nothing where the value is suppressed, or has nothing to be set against."""
    limits = [limit for zone in zones for limit in (zone.below, zone.above) if limit is not None]
    if figure.value is None or (figure.reference is None and not limits):
        return None
    usual = [] if figure.reference is None else [figure.reference]
    x = _scale([*figure.ends, *usual, *limits], definition)
    canvas = Canvas(_WIDTH, _HEIGHT)
    canvas.box("track", 0, 3, _WIDTH, 9)
    for zone in reversed(zones):
        colour = "warn-zone" if zone.outcome == "warn" else "fail-zone"
        if zone.below is not None:
            canvas.box(colour, 0, 3, x(zone.below), 9)
        if zone.above is not None:
            canvas.box(colour, x(zone.above), 3, _WIDTH, 9)
    if figure.reference is not None:
        canvas.line("real-line", [(x(figure.reference), 0), (x(figure.reference), _HEIGHT)])
    if figure.low is not None and figure.high is not None:
        canvas.line("whisker", [(x(figure.low), _MIDDLE), (x(figure.high), _MIDDLE)])
    canvas.dot("synthetic", x(figure.value), _MIDDLE, 2.8)
    return canvas


def gauge_key() -> Canvas:
    canvas, left = Canvas(FULL, _HEIGHT), 0.0
    marks: dict[str, Callable[[float], None]] = {
        "the release": lambda x: canvas.dot("synthetic", x + 8, _MIDDLE, 2.8),
        "its 95% interval": lambda x: canvas.line("whisker", [(x, _MIDDLE), (x + 12, _MIDDLE)]),
        "the reference": lambda x: canvas.line("real-line", [(x + 10, 0), (x + 10, _HEIGHT)]),
        "where a rule may warn": lambda x: canvas.box("warn-zone", x, 3, x + 12, 9),
        "where it may stop the release": lambda x: canvas.box("fail-zone", x, 3, x + 12, 9),
    }
    for meaning, mark in marks.items():
        mark(left)
        canvas.label(left + 15, _MIDDLE + 2.5, meaning, "start", "name")
        left += text_width(meaning) + 18
    return canvas


def _scale(marks: Sequence[float], definition: Definition) -> Scale:
    """It takes in the best value and a tenth of the range, so that a small gap looks small."""
    floor, ceiling = definition.range
    better = definition.better
    best = floor if better == "lower" else ceiling if better == "higher" else better
    ends = [*marks, *([] if best is None else [best])]
    low, high = min(ends), max(ends)
    least = 0 if floor is None or ceiling is None else (ceiling - floor) / 10
    margin = max(0.15 * (high - low), least - (high - low)) or 1.0
    low = low - margin if floor is None else max(low - margin, min(floor, low))
    high = high + margin if ceiling is None else min(high + margin, max(ceiling, high))
    return Scale(low, high, 4, _WIDTH - 4)

"""One value on a line, with its interval, its reference and the policy's limits."""

from collections.abc import Sequence

from gatekeeper.report.disclosed import Definition, Zone
from gatekeeper.report.drawing.canvas import Canvas, Scale
from gatekeeper.report.figure import Figure

_WIDTH, _HEIGHT, _MIDDLE = 92, 12, 6


def gauge(figure: Figure, definition: Definition, zones: Sequence[Zone] = ()) -> Canvas | None:
    """Nothing where the value is suppressed, or has nothing to be set against."""
    limits = [limit for zone in zones for limit in (zone.below, zone.above) if limit is not None]
    if figure.value is None or (figure.reference is None and not limits):
        return None
    marks = [m for m in (figure.value, figure.low, figure.high, figure.reference) if m is not None]
    x = _scale([*marks, *limits], definition)
    canvas = Canvas(_WIDTH, _HEIGHT)
    canvas.box("track", 0, 3, _WIDTH, 9)
    for zone in reversed(zones):
        ink = "warn-zone" if zone.outcome == "warn" else "fail-zone"
        if zone.below is not None:
            canvas.box(ink, 0, 3, x(zone.below), 9)
        if zone.above is not None:
            canvas.box(ink, x(zone.above), 3, _WIDTH, 9)
    if figure.reference is not None:
        canvas.line("real-line", [(x(figure.reference), 0), (x(figure.reference), _HEIGHT)])
    if figure.low is not None and figure.high is not None:
        canvas.line("whisker", [(x(figure.low), _MIDDLE), (x(figure.high), _MIDDLE)])
    canvas.dot("synthetic", x(figure.value), _MIDDLE, 2.8)
    return canvas


def _scale(marks: Sequence[float], definition: Definition) -> Scale:
    """It takes in the best possible value, so that a small difference looks small."""
    floor, ceiling = definition.range
    better = definition.better
    best = floor if better == "lower" else ceiling if better == "higher" else better
    ends = [*marks, *([] if best is None else [best])]
    low, high = min(ends), max(ends)
    margin = 0.15 * (high - low) or 1.0
    low = low - margin if floor is None else max(low - margin, min(floor, low))
    high = high + margin if ceiling is None else min(high + margin, max(ceiling, high))
    return Scale(low, high, 4, _WIDTH - 4)

"""Grid lines, and the numbers and names along them."""

from collections.abc import Sequence

from gatekeeper.model.measurement import Unit
from gatekeeper.report.charts.canvas import Canvas, Scale, fitted
from gatekeeper.report.wording import plain


def tick_text(tick: float, unit: Unit = Unit.NUMBER) -> str:
    return f"{plain(100 * tick)}%" if unit is Unit.SHARE else plain(tick)


def x_axis(
    canvas: Canvas, x: Scale, y: Scale, ticks: Sequence[float], name: str, unit: Unit = Unit.NUMBER
) -> None:
    bottom = max(y.start, y.end)
    for tick in ticks:
        canvas.line("grid", [(x(tick), y.start), (x(tick), y.end)])
        canvas.label(x(tick), bottom + 9, tick_text(tick, unit))
    middle = (x.start + x.end) / 2
    canvas.label(middle, bottom + 20, fitted(name, 2 * min(middle, canvas.width - middle) + 20))


def y_axis(
    canvas: Canvas, x: Scale, y: Scale, ticks: Sequence[float], name: str, unit: Unit = Unit.NUMBER
) -> None:
    for tick in ticks:
        canvas.line("grid", [(x.start, y(tick)), (x.end, y(tick))])
        canvas.label(x.start - 3, y(tick) + 2.5, tick_text(tick, unit), "end")
    canvas.label(7, (y.start + y.end) / 2, fitted(name, canvas.height), turned=True)

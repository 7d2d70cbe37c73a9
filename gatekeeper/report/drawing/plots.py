"""Bars, ROC curves and timelines."""

from gatekeeper.exhibits import Side
from gatekeeper.measurement import Unit
from gatekeeper.report import wording
from gatekeeper.report.charts import Comparison, Curves, Events
from gatekeeper.report.drawing.axes import x_axis, y_axis
from gatekeeper.report.drawing.canvas import FULL, HALF, Canvas, Scale, fitted, text_width
from gatekeeper.report.figure import Figure
from gatekeeper.report.rounding import ticks

_BAR = 4.5


def comparison(chart: Comparison) -> Canvas:
    sides = [side for side in Side if any(side in bar for bar in chart.bars.values())]
    step = max(_BAR * len(sides) + 3.5, 10)
    longest = max(map(text_width, chart.bars))
    canvas = Canvas(HALF if longest < 125 else FULL, 38 + step * len(chart.bars))
    canvas.legend(sides)
    left = min(longest, 200) + 5
    ends = [end for bar in chart.bars.values() for f in bar.values() for end in f.ends] + [0]
    marks = ticks(min(ends), max(ends), 3)
    x = Scale(marks[0], marks[-1], left, canvas.width - 18)
    x_axis(canvas, x, Scale(0, 1, 13, canvas.height - 25), marks, chart.axis, chart.unit)
    for index, (name, bar) in enumerate(chart.bars.items()):
        middle = 13 + step * (index + 0.5)
        canvas.label(left - 4, middle + 2.4, fitted(name, left - 5), "end", "name")
        for side, figure in bar.items():
            _bar(canvas, side, figure, x, middle + _BAR * (sides.index(side) - len(sides) / 2))
        _say_hidden(canvas, bar, chart.unit, x, middle)
    return canvas


def _bar(canvas: Canvas, side: Side, figure: Figure, x: Scale, top: float) -> None:
    if figure.value is not None:
        canvas.box(side, x(0), top, x(figure.value), top + _BAR)
    if figure.low is not None and figure.high is not None:
        canvas.line("whisker", [(x(end), top + _BAR / 2) for end in (figure.low, figure.high)])


def _say_hidden(
    canvas: Canvas, bar: dict[Side, Figure], unit: Unit, x: Scale, middle: float
) -> None:
    """Beside the bars that are drawn, so that a missing one is not read as none."""
    hidden = [side for side, figure in bar.items() if figure.suppressed]
    if not hidden:
        return
    text = "withheld" if hidden[1:] else f"{hidden[0]}: {wording.value(bar[hidden[0]], unit)}"
    start = x(max([0, *(end for figure in bar.values() for end in figure.ends)])) + 3
    fits = start + text_width(text) <= canvas.width
    canvas.label(
        start if fits else x(0) + 3, middle + 2.4, text, "start", "note" if fits else "name"
    )


def curves(chart: Curves) -> Canvas:
    canvas = Canvas(HALF, 190)
    canvas.legend([*chart.points], lines=[*Side], wording="trained on {}")
    x, y = Scale(0, 1, 38, 198), Scale(0, 1, 165, 17)
    x_axis(canvas, x, y, (0, 0.5, 1), "Others wrongly flagged", Unit.SHARE)
    y_axis(canvas, x, y, (0, 0.5, 1), "Cases found", Unit.SHARE)
    canvas.line("axis", [(x(0), y(0)), (x(1), y(1))])
    for side, points in chart.points.items():
        canvas.line(f"{side}-line", [(x(across), y(up)) for across, up in points])
    return canvas


def events(chart: Events) -> Canvas:
    canvas = Canvas(HALF, 30 + 9 * len(chart.people))
    times = [time for person in chart.people for time in person]
    marks = ticks(min(times), max(times), 4)
    x = Scale(marks[0], marks[-1], 14, HALF - 18)
    x_axis(canvas, x, Scale(0, 1, 2, canvas.height - 25), marks, chart.axis)
    for index, person in enumerate(chart.people):
        middle = 8 + 9 * index
        canvas.line("axis", [(x(person[0]), middle), (x(person[-1]), middle)])
        for time in person:
            canvas.dot("synthetic", x(time), middle, 2)
    return canvas

"""Bars, ROC curves and timelines."""

from gatekeeper.exhibits import Side
from gatekeeper.model.measurement import Unit
from gatekeeper.report import wording
from gatekeeper.report.charts import Comparison, Curves, Events
from gatekeeper.report.charts.canvas import (
    FULL,
    HALF,
    Canvas,
    Scale,
    fitted,
    text_width,
    x_axis,
    y_axis,
)
from gatekeeper.report.figure import Figure, ticks

_BAR = 4.5


def comparison(chart: Comparison) -> Canvas:
    sides = [side for side in Side if any(side in bar for bar in chart.bars.values())]
    step = max(_BAR * len(sides) + 3.5, 10)
    notes = {name: _hidden(bar, chart.unit) for name, bar in chart.bars.items()}
    left = min(max(map(text_width, chart.bars)), 200) + 5
    right = max(18, *(text_width(note) + 3 for note in notes.values()))
    canvas = Canvas(HALF if left + right < 160 else FULL, 38 + step * len(chart.bars))
    canvas.legend(sides)
    reach = {
        n: [0, *(end for f in bar.values() for end in f.ends)] for n, bar in chart.bars.items()
    }
    marks = ticks(min(map(min, reach.values())), max(map(max, reach.values())), 3)
    x = Scale(marks[0], marks[-1], left, canvas.width - right)
    x_axis(canvas, x, Scale(0, 1, 13, canvas.height - 25), marks, chart.axis, chart.unit)
    for index, (name, bar) in enumerate(chart.bars.items()):
        middle = 13 + step * (index + 0.5)
        canvas.label(left - 4, middle + 2.4, fitted(name, left - 4), "end", "name")
        for side, figure in bar.items():
            _bar(canvas, side, figure, x, middle + _BAR * (sides.index(side) - len(sides) / 2))
        if notes[name]:
            canvas.label(x(max(reach[name])) + 3, middle + 2.4, notes[name], "start")
    return canvas


def _bar(canvas: Canvas, side: Side, figure: Figure, x: Scale, top: float) -> None:
    if figure.value is not None:
        canvas.box(side, x(0), top, x(figure.value), top + _BAR)
    if figure.low is not None and figure.high is not None:
        canvas.line("whisker", [(x(end), top + _BAR / 2) for end in (figure.low, figure.high)])


def _hidden(bar: dict[Side, Figure], unit: Unit) -> str:
    """So that a missing bar is not read as none."""
    hidden = [f"{side}: {wording.value(f, unit)}" for side, f in bar.items() if f.suppressed]
    return "withheld" if hidden[1:] else "".join(hidden).removesuffix(" people")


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

"""Shapes, labels and axes, in points from the top left corner."""

import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import Literal

from gatekeeper.exhibits import Side
from gatekeeper.model.measurement import Unit
from gatekeeper.report.wording import plain, shortened

Anchor = Literal["start", "middle", "end"]
FULL, HALF = 490, 240  # of a page's width
_TYPE_SIZE = 7
_ROOM = 1.1  # for a font that is wider than Liberation Sans
# The widths of Arial and Liberation Sans, as shares of the type's size. The rest are 0.556.
_ADVANCES = {
    letter: width
    for letters, width in {
        "ijl’'": 0.222, " !,./:;I[]ft": 0.278, "()-r": 0.333, "cksvxyzJ": 0.5, "+<=>−FTZ": 0.6,
        "ABEKPSVXY&": 0.667, "CDHNRUw": 0.722, "GOQ": 0.778, "Mm": 0.833, "%W": 0.92, "…@": 1,
    }.items()
    for letter in letters
}  # fmt: skip


class _Layer(IntEnum):
    GRID = auto()
    AREAS = auto()
    LINES = auto()
    MARKS = auto()


@dataclass(frozen=True)
class Label:
    x: float
    y: float
    text: str
    anchor: Anchor
    style: str
    turned: bool

    @property
    def left(self) -> float:
        """Where it starts. WeasyPrint makes a PDF object of each text that it must align itself."""
        share = {"start": 0, "middle": 0.5, "end": 1}[self.anchor]
        return round(self.x - share * _TYPE_SIZE * sum(map(_advance, self.text)), 1)


@dataclass
class Canvas:
    """Shapes of one colour make one path, since WeasyPrint's time goes by the element."""

    width: float
    height: float
    shapes: dict[tuple[_Layer, str], list[str]] = field(default_factory=dict)
    labels: list[Label] = field(default_factory=list)

    @property
    def is_narrow(self) -> bool:
        return self.width <= HALF

    @property
    def paths(self) -> list[tuple[str, str]]:
        """Each colour with its shapes, from the bottom layer up."""
        layers = sorted(self.shapes, key=lambda layer_and_colour: layer_and_colour[0])
        return [(colour, "".join(self.shapes[layer, colour])) for layer, colour in layers]

    def line(self, colour: str, points: Iterable[tuple[float, float]]) -> None:
        self._add(_Layer.GRID if colour == "grid" else _Layer.LINES, colour, _through(points))

    def area(self, colour: str, points: Iterable[tuple[float, float]]) -> None:
        self._add(_Layer.AREAS, colour, _through(points))

    def box(self, colour: str, left: float, top: float, right: float, bottom: float) -> None:
        self._add(
            _Layer.AREAS, colour, f"M{left:.1f} {top:.1f}H{right:.1f}V{bottom:.1f}H{left:.1f}Z"
        )

    def dot(self, colour: str, x: float, y: float, r: float) -> None:
        arc = f"a{r} {r} 0 0 0 "
        self._add(_Layer.MARKS, colour, f"M{x - r:.1f} {y:.1f}{arc}{2 * r} 0{arc}{-2 * r} 0Z")

    def diamond(self, colour: str, x: float, y: float, r: float) -> None:
        self._add(_Layer.MARKS, colour, f"M{x - r:.1f} {y:.1f}l{r} {-r}l{r} {r}l{-r} {r}Z")

    def label(
        self,
        x: float,
        y: float,
        text: str,
        anchor: Anchor = "middle",
        style: str = "note",
        turned: bool = False,
    ) -> None:
        self.labels.append(Label(round(x, 1), round(y, 1), text, anchor, style, turned))

    def legend(
        self, sides: Sequence[Side], lines: Collection[Side] = (), wording: str = "{}"
    ) -> None:
        left = 1.0
        for side in sides:
            if side in lines:
                self.line(f"{side}-line", [(left, 5), (left + 10, 5)])
            else:
                self.box(side, left, 2.5, left + 10, 7.5)
            self.label(left + 13, 7.5, text := wording.format(side), "start")
            left += text_width(text) + 18

    def _add(self, layer: _Layer, colour: str, shape: str) -> None:
        self.shapes.setdefault((layer, colour), []).append(shape)


def _through(points: Iterable[tuple[float, float]]) -> str:
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points)


@dataclass(frozen=True)
class Scale:
    """From values to places. A value beyond either end lands on that end."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return self.start + min(max(share, 0), 1) * (self.end - self.start)


def text_width(text: str) -> float:
    return _ROOM * _TYPE_SIZE * sum(map(_advance, text))


def _advance(character: str) -> float:
    return 1 if unicodedata.east_asian_width(character) in "WF" else _ADVANCES.get(character, 0.556)


def fitted(text: str, width: float) -> str:
    length = min(len(text), int(width / 3))
    while length > 4 and text_width(shortened(text, length)) > width:
        length -= 1
    return shortened(text, max(length, 4))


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

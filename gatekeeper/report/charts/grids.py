"""Charts of shaded cells: density maps and matrices of associations."""

import re
from itertools import combinations

from gatekeeper.exhibits import Side
from gatekeeper.report.charts import Associations, Density, Matrix
from gatekeeper.report.charts.canvas import FULL, HALF, Canvas, fitted, text_width

_STRENGTHS = (0.1, 0.2, 0.4, 0.6, 0.8)  # at which each shade starts
_GAPS = (0.05, 0.1, 0.2, 0.3, 0.5)


def density(chart: Density) -> Canvas:
    pitch = (HALF - 2) / len(chart.shades)
    length = min(pitch - 6, 113)
    canvas = Canvas(HALF, length + 14)
    for index, (side, rows) in enumerate(chart.shades.items()):
        left, cell = 1 + pitch * index, length / len(rows)
        canvas.label(left, 8, side.capitalize(), "start", "name")
        for down, row in enumerate(rows):
            for run in re.finditer(r"([1-9])\1*", row):
                start, end, y = left + cell * run.start(), left + cell * run.end(), 12 + cell * down
                canvas.box(f"{side} {run[1]}", start, y, end, y + cell)
        canvas.box("axis", left, 12, left + length, 12 + length)
    return canvas


def associations(chart: Associations) -> Canvas:
    """Lower triangles. Rows are named and numbered, and columns go by those numbers."""
    count = len(chart.names)
    names = [f"{fitted(name, 74)}  {number}" for number, name in enumerate(chart.names, 1)]
    left = max(map(text_width, names)) + 3
    grids = {side.value: matrix for side, matrix in chart.matrices.items()}
    if {Side.REAL, Side.SYNTHETIC} <= set(chart.matrices):
        grids["gap"] = _gap(chart.matrices[Side.REAL], chart.matrices[Side.SYNTHETIC])
    pitch = (FULL - left) / len(grids)
    width, height = min((pitch - 8) / count, 16), min(max(130 / count, 8), 16)
    canvas = Canvas(FULL, 44 + height * count)
    for row, name in enumerate(names):
        canvas.label(left - 3, 14.4 + height * (row + 0.5), name, "end", "name")
    for index, (colour, matrix) in enumerate(grids.items()):
        start = left + pitch * index
        canvas.label(
            start, 8, "Difference" if colour == "gap" else colour.capitalize(), "start", "title"
        )
        _triangle(canvas, matrix, colour, start, width, height)
        for column in range(0, count - 1, 1 if count < 8 else 3):
            canvas.label(start + width * (column + 0.5), 20 + height * count, str(column + 1))
        _key(canvas, colour, start, canvas.height - 15)
    return canvas


def _gap(real: Matrix, synthetic: Matrix) -> Matrix:
    return tuple(
        tuple(None if a is None or b is None else abs(a - b) for a, b in zip(*rows, strict=True))
        for rows in zip(real, synthetic, strict=True)
    )


def _triangle(
    canvas: Canvas, matrix: Matrix, colour: str, left: float, width: float, height: float
) -> None:
    starts = _GAPS if colour == "gap" else _STRENGTHS
    negative = []
    for column, row in combinations(range(len(matrix)), 2):
        if (value := matrix[row][column]) is None:
            continue
        shade = sum(abs(value) >= start for start in starts)
        x, y = left + width * column, 12 + height * row
        canvas.box(
            f"{colour} {shade}" if shade else "track", x, y, x + width - 0.5, y + height - 0.5
        )
        if shade and value < 0:
            negative.append((shade, x + width / 2 - 0.25, y + height / 2 - 0.25))
    for shade, x, y in negative:
        canvas.line("whisker" if shade < 4 else "chalk", [(x - 1.6, y), (x + 1.6, y)])


def _key(canvas: Canvas, colour: str, left: float, top: float) -> None:
    starts = _GAPS if colour == "gap" else _STRENGTHS
    for shade in range(len(starts)):
        canvas.box(
            f"{colour} {shade + 1}", left + 26 + 8 * shade, top, left + 34 + 8 * shade, top + 6
        )
    canvas.label(left + 23, top + 5.5, f"{starts[0]}", "end")
    canvas.label(left + 69, top + 5.5, f"over {starts[-1]}", "start")

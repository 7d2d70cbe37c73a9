"""What the first lines of a text file show: its separator, its titles and its header."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from gatekeeper.data.inference.cells.numbers import is_number
from gatekeeper.data.io import limits
from gatekeeper.data.io.layout import TOP, Row, filled, header_row
from gatekeeper.errors import InputError

SEPARATORS = "\t;|,"  # a comma is the likeliest to stand inside cells, so it loses a tie


@dataclass(frozen=True, repr=False)
class Top:
    separator: str
    above: Sequence[Row]
    header: Row
    width: int  # of the rows below
    lines: int  # down to the end of the header
    size: int  # the same in bytes
    is_spaced: bool  # whether a space follows each separator


def find_top(place: str, start: bytes) -> Top:
    lines = list(
        islice(io.TextIOWrapper(io.BytesIO(start), "utf-8", "ignore", newline=""), 10 * TOP)
    )
    cuts = {separator: _cut(lines, separator) for separator in SEPARATORS}
    separator = max(cuts, key=lambda separator: _fit([row for row, _ in cuts[separator]]))
    rows = [row for row, _ in cuts[separator]]
    if not any(map(filled, rows)):
        empty = InputError(f"{place}: is empty. Check that the export finished.")
        raise too_long(place) if lines and not rows else empty
    at = header_row(rows)
    end = cuts[separator][at][1]
    is_spaced = lines[end - 1].count(f"{separator} ") >= len(rows[at]) - 1 > 0
    width = _usual_width(rows[at + 1 :]) or len(rows[at])
    return Top(
        separator, rows[:at], rows[at], width, end, len("".join(lines[:end]).encode()), is_spaced
    )


def too_long(place: str) -> InputError:
    return InputError(
        f"{place}: has more than {limits.CELL_LENGTH:,} characters in one cell, which is the "
        "limit, or a quotation mark that is never closed. Mend it, or export the file again."
    )


def _cut(lines: Sequence[str], separator: str) -> list[tuple[Row, int]]:
    """The first rows, each with the line on which it ends. None if a cell comes out too long."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        return [(row, reader.line_num) for row in islice(reader, TOP)]
    except csv.Error:
        return []


def _usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row) for row in rows if "".join(row).strip(" \t,;"))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _fit(rows: Sequence[Row]) -> tuple[int, bool]:
    """How many rows a separator cuts into the same number of cells; else, whether it cuts none."""
    width = _usual_width(rows)
    # The commas in a single column of numbers are part of them.
    rejoined = (",".join(row) for row in rows[1:] if row)
    if width <= 1 or (len(rows[0]) == 1 and all(map(is_number, rejoined))):
        return 0, bool(rows) and all(len(row) <= 1 for row in rows)
    return sum(len(row) == width for row in rows), False

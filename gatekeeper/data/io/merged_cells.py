"""Merged cells, whose value a workbook keeps only in the first of them."""

import re
from collections.abc import Iterator, Sequence
from html import unescape
from typing import Any, NamedTuple
from zipfile import ZipFile

from python_calamine import CalamineSheet

from gatekeeper.data.io.layout import Row, filled

_ODS_PART = r"""<table:(table|table-row|(?:covered-)?table-cell)((?:\s+[\w:-]+="[^"]*")*)\s*/?>"""


class Range(NamedTuple):
    rows: range
    columns: range


def merged_ranges(page: CalamineSheet, archive: ZipFile | None) -> list[Range]:
    """Counted from the sheet's first cell in use, and cut off at its last."""
    if archive and "content.xml" in archive.namelist():
        corners = [*_spanned(archive.read("content.xml").decode(), page.name)]
    else:
        corners = page.merged_cell_ranges or []
    row, column = page.start or (0, 0)
    return [
        Range(
            range(top - row, min(bottom - row + 1, page.height)),
            range(left - column, min(right - column + 1, page.width)),
        )
        for (top, left), (bottom, right) in corners
        if row <= top < row + page.height and column <= left < column + page.width
    ]


def _spanned(document: str, sheet: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """OpenDocument's merged cells, which calamine does not report."""
    name, row, next_row, column = "", 0, 0, 0
    for tag in re.finditer(_ODS_PART, document) if "-spanned=" in document else ():
        facts = dict(re.findall(r'table:(?:number-)?([\w-]+)="([^"]*)"', tag[2]))
        if tag[1] == "table":
            name, next_row = unescape(facts.get("name", "")), 0
        elif tag[1] == "table-row":
            row, next_row, column = next_row, next_row + int(facts.get("rows-repeated", 1)), 0
        else:
            height, width = (int(facts.get(f"{side}-spanned", 1)) for side in ("rows", "columns"))
            if name == sheet and height * width > 1:
                yield (row, column), (row + height - 1, column + width - 1)
            column += int(facts.get("columns-repeated", 1))


def merged_header(top: Sequence[Row], at: int, merged: Sequence[Range]) -> tuple[range, Row]:
    """The header's rows and its names: `BP sys` where `BP` stands over `sys` and `dia`."""
    tall = (r.rows for r in merged if at in r.rows and top[r.rows[0]][r.columns[0]])
    rows = max(tall, key=len, default=range(at, at + 1))
    rows = range(rows.start, min(rows.stop, len(top)))
    if len(rows) == 1:
        return rows, top[at]
    lines = {row: list(top[row]) for row in rows}
    for within in (r for r in merged if r.rows[0] in rows):
        line = lines[within.rows[0]]
        for column in within.columns:
            line[column] = line[column] or line[within.columns[0]]
    return rows, [" ".join(filled(names)) for names in zip(*lines.values(), strict=True)]


def fill_merged(rows: list[list[Any]], header: range, merged: Sequence[Range]) -> None:
    """Give each merged cell below the header the value that it shows. A footer stays one cell."""
    for within in (r for r in merged if r.rows[0] >= header.stop):
        first = rows[within.rows[0]]
        is_footer = len(within.columns) > 1 and sum(cell is not None for cell in first) == 1
        for row in () if is_footer else within.rows:
            for column in within.columns:
                if rows[row][column] is None:
                    rows[row][column] = first[within.columns[0]]

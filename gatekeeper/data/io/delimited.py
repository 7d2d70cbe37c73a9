"""CSV and its kin: commas, semicolons, tabs or bars."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from gatekeeper.data.inference.cells.raw import SAMPLE, Cells
from gatekeeper.data.inference.cells.text import TEXT
from gatekeeper.data.io import limits
from gatekeeper.data.io.dialect import find_top, too_long
from gatekeeper.data.io.encoding import as_utf8
from gatekeeper.data.io.layout import LONGEST_FOOTER, Row, filled, laid_out
from gatekeeper.data.io.sheet import Sheet, empty_rows
from gatekeeper.data.names import names_a_counter, names_an_identifier
from gatekeeper.errors import InputError

BLOCK = 4 * 1024**2  # also the longest row


def read_delimited(place: str, content: bytes, encoding: str | None) -> Sheet:
    content = as_utf8(place, content, encoding)
    top = find_top(place, content[:BLOCK])
    width = max(top.width, len(top.header))
    limits.require_dense(place, _line_ends(content) - top.lines, width, len(content))
    body = memoryview(content)[top.size :]
    if top.is_spaced:  # Arrow sees a quotation mark only at the very start of a cell
        mark = top.separator.encode()
        body = memoryview(bytes(body).replace(mark + b' "', mark + b'"'))
    odd = _OddLines(place, top.separator, top.lines)
    columns = _columns(body, top.width, odd, has_quotes=content.find(b'"', top.size) >= 0)
    header = _fitted(top.header, columns, odd)
    sheet = laid_out(place, top.above, header, columns, odd.footer(columns))
    return replace(sheet, separator=top.separator)


def _line_ends(content: bytes) -> int:
    every = np.frombuffer(content, np.uint8)
    blocks = (every[start : start + 2**18] for start in range(0, len(every), 2**18))
    ends = [end for end in b"\n\r" if end in content]
    counts = np.sum([[np.count_nonzero(block == end) for end in ends] for block in blocks], axis=0)
    return int(counts.max(initial=0))


@dataclass
class _OddLines:
    """Lines with another number of cells: only empty ones and a short footer are no fault."""

    place: str
    separator: str
    header_line: int
    skipped: int = 0
    notes: list[Any] = field(default_factory=list)
    first_note: int = 0  # how many rows come before it
    fault: Any = None

    def __call__(self, line: Any) -> str:
        if line.text.strip(f' \t",;{self.separator}'):
            is_note = line.actual_columns == 1 and re.search(r"[^\W\d]:? |^\W", line.text)
            if not is_note or len(self.notes) == LONGEST_FOOTER:
                self.fault = [*self.notes, line][0]
                return "error"
            self.first_note = self.first_note if self.notes else line.number - 1 - self.skipped
            self.notes.append(line)
        self.skipped += 1
        return "skip"

    def footer(self, columns: Sequence[Cells]) -> list[Row]:
        if self.notes and not empty_rows(columns)[self.first_note :].all():
            raise self.ragged(self.notes[0])
        return [[line.text] for line in self.notes]

    def ragged(self, line: Any) -> InputError:
        return InputError(
            f"{self.place}: row {self.header_line + line.number} has {line.actual_columns} cells, "
            f"where the others have {line.expected_columns}. The file may be cut short, or a cell "
            "may need quotation marks. Mend that row, or export the file again."
        )


def _columns(body: memoryview, width: int, odd: _OddLines, *, has_quotes: bool) -> list[Cells]:
    names = [*map(str, range(width))]

    def parsed(handler: _OddLines | None) -> Any:
        in_parallel = handler is None and len(body) > BLOCK
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(body or b"\n")),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=in_parallel, block_size=BLOCK),
            pyarrow.csv.ParseOptions(
                delimiter=odd.separator,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, TEXT)),
        )

    for handler in (None, odd):  # only a reading in one thread can say in which row a fault is
        with suppress(pa.ArrowInvalid):
            table = parsed(handler)
            break
    else:
        raise odd.ragged(odd.fault) if odd.fault else too_long(odd.place)
    columns = [Cells.of_arrow(column) for column in table.columns]
    if len(table) and _is_left_open(body, columns[-1].array[-1].as_py(), odd.separator):
        raise InputError(
            f"{odd.place}: a quotation mark in row {odd.header_line + odd.skipped + len(table)} is "
            "never closed. The file may be cut short. Mend that row, or export the file again."
        )
    return columns


def _is_left_open(body: memoryview, last_cell: str, separator: str) -> bool:
    """Arrow reads on from an open quotation mark to the end of the file, without a word."""
    ending = b'"' + last_cell.replace('"', '""').encode()
    before, last = bytes(body[-len(ending) - 1 : -len(ending)]), bytes(body[-len(ending) :])
    return bool(last_cell) and last == ending and before in f"{separator}\r\n".encode()


def _numbers_rows(header: Row, columns: Sequence[Cells]) -> bool:
    """R's `write.table` puts row numbers first, and no cell above them."""
    is_claimed = names_a_counter(header[0]) or names_an_identifier(header[0])
    first = columns[0].array[:SAMPLE].to_pylist()
    return not is_claimed and len(first) > 2 and first == [*map(str, range(1, len(first) + 1))]


def _fitted(header: Row, columns: Sequence[Cells], odd: _OddLines) -> Row:
    """A separator at the end of the header alone, or of every row but it, does no harm."""
    width = len(columns)
    if width == len(header) + 1 and not columns[-1].empty.all() and _numbers_rows(header, columns):
        return ["", *header]
    if filled(header[width:]) or not all(cells.empty.all() for cells in columns[len(header) :]):
        raise InputError(
            f"{odd.place}: the header in row {odd.header_line} has {len(header)} cells, where the "
            f"rows below have {width}. Give each column one name."
        )
    return [*header, *[""] * width][:width]

"""Find the table on a page that people laid out: under its title, and above its footer."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from gatekeeper.data.inference.cells.raw import Cells, spelt
from gatekeeper.data.inference.cells.text import BLANK_WORDS, among, fold
from gatekeeper.data.io.header import are_quantities, is_quantity, require_header
from gatekeeper.data.io.sheet import Sheet, empty_rows
from gatekeeper.data.table import Mask

Row = Sequence[str]

TOP = 60  # the header is among this many rows
LONGEST_FOOTER = 12
# More than this beside the table could be records, so it stops a pass.
MOST_CELLS, MOST_CHARACTERS = 6, 1000

_HASH = re.compile(r"[-0-9a-fA-F]{32,}")  # as programs stamp their files with
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|mean|average|summe|gesamt):?")
_FIGURE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d\d?:\d\d(?::[\d.]+)?|\d+(?:\.\d+)?")


def filled(row: Row) -> list[str]:
    return [cell for cell in row if cell.strip(" \t,;")]


def header_row(rows: Sequence[Row]) -> int:
    """The first row that is about as full as any, unless it is a title above a fuller one."""
    counts = [len(filled(row)) for row in rows]
    width = max(counts)
    first = next(at for at, count in enumerate(counts) if count > width / 2 or _has_index(rows, at))
    full = [at for at in range(first + 1, len(rows)) if counts[at] == width]
    if width <= 2:  # as full as "Exported, 1 May", so only an empty row tells them apart
        rivals = [at for at in full if not counts[at - 1] and at <= LONGEST_FOOTER]
    elif counts[first] < width and not _has_index(rows, first):
        rivals = [at for at in full[:1] if at == first + 1 or 0 in counts[first:at]]
    else:
        rivals = []
    return next((at for at in rivals if _heads_quantities(rows[at], rows[at + 1 : at + 4])), first)


def _has_index(rows: Sequence[Row], at: int) -> bool:
    """Whether it is a header that leaves only the first column, of row numbers, unnamed."""
    header = rows[at]
    is_numbered = any(row and row[0].isdigit() for row in rows[at + 1 : at + 2])
    return is_numbered and len(filled(header)) == len(header) - 1 > 0 and not header[0]


def _heads_quantities(row: Row, below: Sequence[Row], least: int = 1) -> bool:
    """Whether it is all words, of which at least so many stand over numbers or dates."""
    words = [*map(fold, row)]
    if any(map(is_quantity, words)):
        return False
    columns = zip(words, *filter(filled, below), strict=False)
    heads = (word for word, *cells in columns if cells and are_quantities(cells))
    return sum(word not in BLANK_WORDS for word in heads) >= least


def laid_out(
    place: str, above: Sequence[Row], header: Row, body: Sequence[Cells], below: Sequence[Row] = ()
) -> Sheet:
    """The table in `body`, with whatever stands round it as notes."""
    empty = empty_rows(body)
    start, end = int(_starts_with_units(body)), _end_of_data(body, empty)
    outside = [*range(start), *range(end, len(body[0]))]
    margins = [*above, *(_row(body, at) for at in outside if not empty[at]), *below]
    if outside:
        body = [cells.take(np.arange(start, end)) for cells in body]
    require_header(place, header, body)
    margins = [*filter(_has_words, margins)]
    notes = [" ".join(filled(row)) for row in margins]
    most = min(len(header) // 2, MOST_CELLS)
    holds_data = (
        any(len(filled(row)) > max(2, most) for row in margins)
        or holds_records(notes, max(3, most))
        or len(notes) > LONGEST_FOOTER
        or sum(map(len, notes)) > MOST_CHARACTERS
    )
    unexamined = ["the rows above or below the table"] if holds_data else []
    return Sheet.of(place, header, body).besides(notes, unexamined)


def holds_records(notes: Iterable[str], most_numbers: int = MOST_CELLS) -> bool:
    return any(len(_FIGURE.findall(_HASH.sub("", note))) > most_numbers for note in notes)


def _row(body: Sequence[Cells], at: int) -> list[str]:
    return [spelt(cells.array[at].as_py()) for cells in body]


def _starts_with_units(body: Sequence[Cells]) -> bool:
    """A row such as `kg, cm` under the header: words, where the rows below have numbers."""
    if len(body[0]) < 4 or any(is_quantity(fold(cell)) for cell in _row(body, 0)):
        return False
    if not _has_words(_row(body, 0)):
        return len(filled(_row(body, 0))) > 1
    return _heads_quantities(_row(body, 0), [_row(body, at) for at in (1, 2, 3)], least=2)


def _has_words(row: Row) -> bool:
    return any(map(str.isalnum, "".join(row)))


def _end_of_data(body: Sequence[Cells], empty: Mask) -> int:
    """Before a row of totals, or before a few thin rows that an empty one sets apart."""
    used = np.flatnonzero(~empty)
    if len(used) < 2:
        return len(empty)
    last = used[-LONGEST_FOOTER - 1 :]
    for before, after in pairwise(last):
        if after > before + 1:
            counts = np.sum([~cells.empty for cells in body], axis=0)
            if counts[after:].max() <= np.median(counts[used[used <= before]]) / 2:
                return int(after)
    return int(used[-1]) if _is_total(body, int(used[-1])) else len(empty)


def _is_total(body: Sequence[Cells], at: int) -> bool:
    cells = next(cells for cells in body if not cells.empty[at])
    word = fold(_row([cells], at)[0])
    return bool(_TOTAL.fullmatch(word)) and among(cells.folded, [word])[cells.at].sum() == 1

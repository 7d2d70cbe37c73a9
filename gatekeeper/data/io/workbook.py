"""Excel and OpenDocument workbooks."""

import io
import re
from collections.abc import Collection, Sequence
from functools import reduce
from zipfile import ZipFile

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum

from gatekeeper.data.inference.cells.raw import Cells, spelt
from gatekeeper.data.io import limits
from gatekeeper.data.io.hidden_content import with_rest_of_workbook
from gatekeeper.data.io.layout import TOP, header_row, laid_out
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.names import paired
from gatekeeper.errors import InputError, near_miss


def is_workbook(archive: ZipFile) -> bool:
    return bool({"[Content_Types].xml", "content.xml"} & set(archive.namelist()))


def read_workbook(
    place: str, content: bytes, archive: ZipFile | None, sheet: str | None, wanted: Collection[str]
) -> Sheet:
    """Given the `wanted` columns, the sheet with the most of them is read if none is named."""
    if archive:
        _require_small(place, archive)
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = [about.name for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    pages = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    pages = {name: page for name, page in pages.items() if page.height}
    chosen = _chosen(place, pages, sheet, wanted)
    others = [f"the sheet '{name}'" for name in pages if name != chosen]
    table = _read(f"{place}, sheet '{chosen}'", pages[chosen])
    table = table.besides(unexamined=others)
    return with_rest_of_workbook(table, archive) if archive else table


def _chosen(
    place: str, pages: dict[str, CalamineSheet], sheet: str | None, wanted: Collection[str]
) -> str:
    if not pages:
        raise InputError(f"{place}: is empty. Check that the export finished.")
    if sheet is not None and (named := paired([sheet], pages)):
        return named[sheet]
    if wanted:
        return max(pages, key=lambda name: len(paired(wanted, _words_at_top(pages[name]))))
    if sheet is not None:
        raise InputError(f"{place}: has no sheet '{sheet}' with data. {near_miss(sheet, pages)}")
    tables = [name for name, page in pages.items() if page.width > 1 or page.height > TOP] or list(
        pages
    )
    if len(tables) > 1:
        listed = ", ".join(f"'{name}'" for name in tables)
        raise InputError(f"{place}: has several sheets. Pick one with --sheet: {listed}.")
    return tables[0]


def _words_at_top(page: CalamineSheet) -> set[str]:
    return {cell for row in page.to_python(nrows=TOP) for cell in row if isinstance(cell, str)}


def _read(place: str, page: CalamineSheet) -> Sheet:
    limits.require_shape(place, page.height, page.width, limits.SPARSE_CELLS)
    rows = page.to_python(empty_as_none=True)
    top = [[*map(spelt, row)] for row in rows[:TOP]]
    at = header_row(top)
    body = [Cells.of_objects(column[at + 1 :]) for column in zip(*rows, strict=True)]
    return laid_out(place, top[:at], top[at], body)


def _require_small(place: str, archive: ZipFile) -> None:
    """The reader sets memory aside for the whole rectangle, even for one cell far away."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            page = archive.read(name)
            last = re.search(rb' r="(\d+)"', page[page.rfind(b"<row ") :])
            wide: Sequence[bytes] = re.findall(rb' r="([A-Z]{2,3})\d', page) or [b"Z"]
            columns = max(reduce(lambda n, c: n * 26 + c - 64, column, 0) for column in set(wide))
            limits.require_shape(place, int(last[1]) if last else 0, columns, limits.SPARSE_CELLS)

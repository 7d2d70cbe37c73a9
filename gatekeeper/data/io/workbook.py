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
from gatekeeper.data.io.layout import TOP, filled, header_row, laid_out
from gatekeeper.data.io.merged_cells import Range, fill_merged, merged_header, merged_ranges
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
    can_merge = archive is None or "content.xml" not in archive.namelist()
    pages = {name: book.get_sheet_by_name(name, load_merged_cells=can_merge) for name in names}
    pages = {name: page for name, page in pages.items() if page.height}
    chosen = _chosen(place, pages, sheet, wanted)
    others = [f"the sheet '{name}'" for name in pages if name != chosen]
    table = _read(
        f"{place}, sheet '{chosen}'", pages[chosen], merged_ranges(pages[chosen], archive)
    )
    table = table.besides(unexamined=others)
    if archive is None or "xl/workbook.bin" in map(str.lower, archive.namelist()):
        return table.besides(unexamined=["all but the cells of an .xls or .xlsb workbook"])
    return with_rest_of_workbook(table, archive)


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


def _read(place: str, page: CalamineSheet, merged: Sequence[Range]) -> Sheet:
    limits.require_dense(place, page.height, page.width)
    rows = page.to_python(empty_as_none=True)
    top = [[*map(spelt, row)] for row in rows[:TOP]]
    if not any(map(filled, top)):
        raise InputError(
            f"{place}: has only blanks and error values, such as #REF!, in its first rows. Mend "
            "its formulas, and save it again."
        )
    at, header = merged_header(top, header_row(top), merged)
    fill_merged(rows, at, merged)
    body = [Cells.of_objects(column[at.stop :]) for column in zip(*rows, strict=True)]
    return laid_out(place, top[: at.start], header, body)


def _require_small(place: str, archive: ZipFile) -> None:
    """The reader sets memory aside for the whole rectangle, even for one cell far away."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            page = archive.read(name)
            last = re.search(rb' r="(\d+)"', page[page.rfind(b"<row ") :])
            wide: Sequence[bytes] = re.findall(rb' r="([A-Z]{2,3})\d', page) or [b"Z"]
            columns = max(reduce(lambda n, c: n * 26 + c - 64, column, 0) for column in set(wide))
            limits.require_dense(place, int(last[1]) if last else 0, columns)

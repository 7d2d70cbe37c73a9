"""What a release holds besides its cells: the rest of a workbook, and the files beside it."""

import html
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import IO
from zipfile import ZipFile

from gatekeeper.data.io.layout import MOST_CHARACTERS, holds_records
from gatekeeper.data.io.sheet import Sheet

LARGEST_SIDECAR = 65_536  # bytes, of which most are padding

# Parts of a workbook that can hold data outside its cells, by what their names contain.
_HIDING_PLACES = {
    "comments": "the comments on cells",
    "drawings/drawing": "the charts, pictures or text boxes",
    "embeddings/": "the embedded files",
    "externallinks/": "the values cached from linked workbooks",
    "media/": "the charts, pictures or text boxes",
    "model/": "the data model",
    "pictures/": "the charts, pictures or text boxes",
    "pivotcache": "the data behind pivot tables",
    "revisions/": "the tracked changes",
    "vbaproject": "the macros",
}
_HIDING_TAGS = {
    rb"<(?:\w+:)?f[ >]|table:formula=": "the formulas",
    rb"<office:annotation": "the comments on cells",
}
_USUAL_PARTS = (".xml", ".rels", ".rdf", ".bin", ".vml", "/", "mimetype")
_CELLS = rb"(?s)<(?:\w+:)?sheetData>.*sheetData>|<table:table-row.*</table:table-row>"
_SIDECARS = re.compile(r"\.ds_store|thumbs\.db|desktop\.ini|\._.+")


def with_rest_of_workbook(table: Sheet, archive: ZipFile) -> Sheet:
    """A little text outside the cells is searched. All else there stops a pass."""
    names = [name.lower() for name in archive.namelist() if "thumbnail" not in name]
    found = [what for part, what in _HIDING_PLACES.items() if any(part in name for name in names)]
    if not found and not all(name.endswith(_USUAL_PARTS) for name in names):
        found = ["the embedded files"]
    parts = {n: archive.read(n) for n in archive.namelist() if n.endswith((".xml", ".rels"))}
    pages = b"".join(xml for n, xml in parts.items() if "worksheets/" in n or n == "content.xml")
    found += [what for tag, what in _HIDING_TAGS.items() if re.search(tag, pages)]
    rest = b"".join(_outside_cells(parts, pages)).decode(errors="replace")
    # Between the tags, and between the marks that divide a page's header into three.
    words = [text for text in re.split(r"<[^<>]*>|&amp;[LCR]", rest) if text.strip()]
    if not found and (sum(map(len, words)) > MOST_CHARACTERS or holds_records(words)):
        found = ["the workbook's properties and other text outside its cells"]
    labels = re.findall(r"""[ :](?:name|Target|display|tooltip|prompt|formatCode)="([^"]+)""", rest)
    return table.besides([*map(html.unescape, (*words, *labels))], [*dict.fromkeys(found)])


def _outside_cells(parts: dict[str, bytes], pages: bytes) -> Iterator[bytes]:
    for name, xml in parts.items():
        if name.lower() == "xl/sharedstrings.xml":  # which may keep the texts of deleted cells
            used = set(map(int, re.findall(rb"""t=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d+)""", pages)))
            entries = re.split(rb"(?=<(?:\w+:)?si[/>])", xml)[1:]
            yield from (entry for at, entry in enumerate(entries) if at not in used)
        elif name != "settings.xml":  # OpenDocument's record of its windows and printers
            yield re.sub(_CELLS, b"", xml)


def sidecar_text(name: str, file: IO[bytes]) -> str | None:
    """The text, to be searched, of a small file that a desktop leaves behind. None of any other."""
    with file:
        start = file.read(LARGEST_SIDECAR + 1)
    name = PurePath(name).name.lower()
    if len(start) > LARGEST_SIDECAR:
        return None
    text = start.translate(None, b"\0\xff").decode(errors="replace")
    is_readable = "\ufffd" * 5 not in text  # a word in some other encoding could not be searched
    is_short = len(text) <= MOST_CHARACTERS and not holds_records([text])
    return text if _SIDECARS.fullmatch(name) and is_readable and is_short else None

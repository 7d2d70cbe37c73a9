"""Lay out a record as a tagged PDF/A-3b. Nothing is fetched."""

import gc
import io
import logging
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from gatekeeper.errors import InputError, MissingDependencyError
from gatekeeper.model.document import Box, Document
from gatekeeper.model.record import Record, Stored
from gatekeeper.report.formats.templating import compile_shipped, fill

_POINTS = 0.75  # in a CSS pixel
_SCALES = (1.0, 0.92, 0.84, 0.74, 0.62, 0.5)  # of page one's type, tried until it fits
_PAGE_ONE_END = '<div id="page-one-end"></div>'
# Page one has room for about _ROOM letters, if each of these counts as so many.
_ROOM_TAKEN = {"<tr": 60, "<li": 60, "<br": 60, "<h2": 60, "<img": 250, 'class="signature"': 250}
_ROOM = 4600
_SAMPLE = """<!DOCTYPE html><html lang="en"><title>a</title>
<style>body { font: 9pt/1.3 "Liberation Sans", sans-serif }</style><h1 id="a">a &amp; b</h1>
<table><tr><td>a</table><svg width="9" height="9"><path d="M0 0H9"/><text>a</text></svg>"""
_log = logging.getLogger(__name__)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Layout makes a million objects and drops few: looking for cycles takes a quarter longer."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collecting()
def render_pdf(
    record: Stored,
    template: str = "dossier.html",
    templates: Path | None = None,
    attachment: bytes | None = None,
    **context: object,
) -> Document:
    """`attachment` is embedded as result.json. The template gets `record` and `context`."""
    weasyprint = load_weasyprint()

    def fitted(spelling: Mapping[int, str]) -> Any:
        # In the record first, so that charts shorten a name as it will be printed.
        shown = _respelt(record, spelling) if spelling else record

        def filled(scale: float) -> str:
            html = fill(template, shown, templates, medium="print", scale=scale, **context)
            return html.translate(spelling) if spelling else html

        for scale in _SCALES:
            html = filled(scale)
            if scale == _SCALES[-1] or _may_fit(html):
                pages = _lay_out(html)
                if _fits(pages):
                    break
        return pages

    try:
        with missing_glyphs() as missing:
            pdf = _write(pages := fitted({}), attachment)
        if missing:
            pdf = _write(pages := fitted(_spelling_of(missing)), attachment)
    except weasyprint.urls.FatalURLFetchingError as cause:
        hint = "Templates may fetch nothing: put a picture beside them, and use image('name')."
        raise InputError(f"{templates}: {cause}. {hint}") from None
    roles = record.roles if isinstance(record, Record) else ()
    return Document(pdf, _signature_boxes(pages, roles))


def _may_fit(html: str) -> bool:
    """An overfull page one is tried alone, which costs a sixth of the whole document."""
    before, marker, _ = html.partition(_PAGE_ONE_END)
    body = before.partition("<body")[2]
    letters = len(re.sub(r"<[^>]*>|\s+", "", body))
    room = letters + sum(size * body.count(tag) for tag, size in _ROOM_TAKEN.items())
    return not marker or room < _ROOM or _fits(_lay_out(before + marker))


def _fits(pages: Any) -> bool:
    return not any("page-one-end" in page.anchors for page in pages.pages[1:])


def load_weasyprint() -> Any:
    """Call before long work, to refuse early where no PDF could be made."""
    try:
        with redirect_stdout(io.StringIO()):  # without Pango, it prints a banner
            import weasyprint
    except OSError:
        raise MissingDependencyError(
            "The PDF needs the system library Pango. On Debian or Ubuntu: apt install"
            " libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-liberation. With conda or"
            " Homebrew, install pango. `check --no-report` judges without it."
        ) from None
    return weasyprint


@_without_collecting()
def warm_up() -> None:
    """Pay what only a first document pays, such as finding fonts, while there is time."""
    compile_shipped()
    _write(_lay_out(_SAMPLE), b"{}")


def _lay_out(html: str) -> Any:
    weasyprint = load_weasyprint()
    fetcher = weasyprint.urls.URLFetcher(allowed_protocols=("data",), fail_on_errors=True)
    # Where only a closing space does not fit its line, WeasyPrint breaks the line far too early.
    html = re.sub(r"\s+(?=</(?:p|td|li)>|<br>)", "", html)
    html = re.sub(r"(?<=[^\s>])\s+(<(?:span|b|i)>)", r"\1 ", html)
    # Without a base, a relative address would be dropped in silence instead of refused.
    return weasyprint.HTML(string=html, url_fetcher=fetcher, base_url="file:///").render()


def _write(pages: Any, attachment: bytes | None) -> bytes:
    attached = attachment is not None and load_weasyprint().Attachment(
        file_obj=io.BytesIO(attachment),
        name="result.json",
        description="The result that this document shows",
        relationship="Data",
    )
    attachments = [attached] if attached else []
    options = {"pdf_variant": "pdf/a-3b", "pdf_tags": True, "attachments": attachments}
    # Signing gives the file its ID. For one of its own, pydyf would write every object twice.
    return bytes(pages.write_pdf(finisher=_compress_streams, pdf_identifier=False, **options))


def _compress_streams(_: Any, pdf: Any) -> None:
    """pydyf would compress each at its slowest level."""
    from pydyf import Stream

    for stream in (each for each in pdf.objects if isinstance(each, Stream) and each.compress):
        content = Stream(stream.stream).data.partition(b"stream\n")[2].removesuffix(b"\nendstream")
        stream.stream, stream.compress = [zlib.compress(content)], False
        stream.extra["Filter"] = "/FlateDecode"


@contextmanager
def missing_glyphs() -> Iterator[set[str]]:
    """WeasyPrint draws an empty box for a character that no font has, and only logs it."""
    missing: set[str] = set()

    def note(entry: logging.LogRecord) -> bool:
        if str(entry.msg).startswith(".notdef") and isinstance(entry.args, tuple):
            missing.add(str(entry.args[0]))
            return False
        return True

    logger = logging.getLogger("weasyprint")
    logger.addFilter(note)
    try:
        yield missing
    finally:
        logger.removeFilter(note)


def _spelling_of(missing: set[str]) -> dict[int, str]:
    if any(character.isascii() for character in missing):
        raise MissingDependencyError("The PDF needs a font. Install one, such as Liberation Sans.")
    _log.warning(
        "No installed font has some of the characters in your names, so the PDF gives their"
        " numbers, such as [U+%04X]. Install the Noto fonts to see them.",
        ord(min(missing)),
    )
    return {ord(character): f"[U+{ord(character):04X}]" for character in missing}


def _respelt(record: Stored, spelling: Mapping[int, str]) -> Stored:
    return record.model_validate_json(record.model_dump_json().translate(spelling))


def _signature_boxes(pages: Any, roles: Sequence[str]) -> dict[str, Box]:
    boxes = {}
    for index, role in enumerate(roles):
        for number, page in enumerate(pages.pages):
            if corners := page.anchors.get(f"signature-{index}"):
                left, top, right, bottom = (_POINTS * corner for corner in corners)
                height = _POINTS * page.height
                boxes[role] = Box(number, left, height - bottom, right, height - top)
    return boxes

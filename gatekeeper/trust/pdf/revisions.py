"""What may be appended to a signed PDF: a signature in a waiting field, or validation data.

Each revision is opened beside the one before it. What it may change is taken out of both, and qpdf
writes out the rest, which must then be the same bytes. A PDF reader's own judgement is looser: it
allows new invisible fields, new metadata and trailing bytes.
"""

import re
from collections.abc import Sequence
from io import BytesIO
from itertools import pairwise
from typing import NamedTuple
from xml.etree import ElementTree

import pikepdf
from pikepdf import Array, Name, Object, Pdf

from gatekeeper.trust.pdf.cms import AlteredError

MOST_REVISIONS = 100
REVISION_END = re.compile(rb"startxref\s+\d+\s+(%%EOF)\r?\n?")

# What signing programs set: in the field that they sign, in the form, and in the catalog.
FIELD_KEYS = {"/V", "/AP", "/AS", "/DA", "/Q", "/F", "/Ff", "/M", "/MK", "/Lock"}
FORM_KEYS = {"/DA", "/DR", "/Q", "/NeedAppearances"}
CATALOG_KEYS = {"/Extensions", "/MarkInfo", "/Metadata", "/Version"}
TIMESTAMP_KEYS = FIELD_KEYS | {"/FT", "/T", "/TU", "/Type", "/Subtype", "/Rect", "/P"}
# Every program that saves a PDF rewrites these.
BOOKKEEPING = {"/ModDate", "/Producer"}
# The part of XMP that describes a document: its title, authors, subject and rights.
DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"

pikepdf.settings.set_qpdf_limits(flate_max_memory=2**29)  # against a decompression bomb


class Revision(NamedTuple):
    end: int  # the length of the file when it was saved
    field: str | None = None  # the one that it signs
    is_timestamp: bool = False


def open_pdf(pdf: bytes) -> Pdf:
    """As it stands: a repair here could differ from the one that a person's PDF reader makes."""
    return Pdf.open(BytesIO(pdf), attempt_recovery=False, inherit_page_attributes=False)


def fields_of(document: Pdf) -> dict[str, Object]:
    return {str(field.T): field for field in document.Root.AcroForm.Fields}


def require_only_signatures(pdf: bytes, signed: Sequence[Revision]) -> None:
    """`signed` starts with the custodian's revision."""
    revisions = _revisions(pdf, signed)
    if revisions[-1].end != len(pdf):
        raise AlteredError("bytes were added at its end")
    if len({revision.end for revision in revisions}) < len(revisions):
        raise AlteredError("two signatures claim one revision")
    if len(revisions) > MOST_REVISIONS:
        raise AlteredError(f"it was saved more than {MOST_REVISIONS} times")
    for earlier, revision in pairwise(revisions):
        with open_pdf(pdf[: earlier.end]) as old, open_pdf(pdf[: revision.end]) as new:
            _require_allowed(old, new, revision)


def _revisions(pdf: bytes, signed: Sequence[Revision]) -> list[Revision]:
    known = {len(pdf[: revision.end].rstrip()) for revision in signed}
    if not all(pdf.endswith(b"%%EOF", 0, end) for end in known):
        raise AlteredError("a signature covers only a part of it")
    ends = REVISION_END.finditer(pdf, signed[0].end)
    unsigned = [Revision(end.end()) for end in ends if end.end(1) not in known]
    return sorted([*signed, *unsigned], key=lambda revision: revision.end)


def _require_allowed(old: Pdf, new: Pdf, revision: Revision) -> None:
    if _description(old) != _description(new):
        raise AlteredError("its metadata was changed")
    if revision.field is not None and revision.is_timestamp:
        _remove_timestamp(new, fields_of(new)[revision.field])
    if fields_of(new).keys() - fields_of(old).keys():
        raise AlteredError("a field was added")
    for document in (old, new):
        _remove_what_may_change(document, None if revision.is_timestamp else revision.field)
    if revision.field is None and _written(old) == _written(new):
        raise AlteredError("something other than a signature or its validation data was added")
    for document in (old, new):
        _remove(document.Root, {"/DSS"})
    if _written(old) != _written(new) or _is_ambiguous(new):
        raise AlteredError("its pages, fields or attachment were changed")


def _is_ambiguous(document: Pdf) -> bool:
    """Whether PDF readers may disagree about what it holds."""
    has_repeated_key = any("duplicated key" in each for each in document.get_warnings())
    return has_repeated_key or document.is_encrypted or "/XRefStm" in document.trailer


def _remove_timestamp(document: Pdf, field: Object) -> None:
    """A document timestamp comes in an invisible field of its own."""
    rectangle = pikepdf.Rectangle(Array(field.get("/Rect", [0, 0, 0, 0])))
    is_widget = field.is_indirect and field.get("/Subtype", Name.Widget) == Name.Widget
    if rectangle.width * rectangle.height or not is_widget or set(field.keys()) - TIMESTAMP_KEYS:
        raise AlteredError("a field was added")
    places = [(page.obj, "/Annots") for page in document.pages if "/Annots" in page.obj]
    for owner, key in [(document.Root.AcroForm, "/Fields"), *places]:
        owner[key] = Array(each for each in owner[key] if each.objgen != field.objgen)


def _remove_what_may_change(document: Pdf, signed: str | None) -> None:
    form = document.Root.AcroForm
    if signed is not None:
        field = fields_of(document)[signed]
        _remove(field, FIELD_KEYS)
        _respell(field, "/Rect")
    _remove(document.trailer, {"/Info", "/ID"})
    _remove(document.Root, CATALOG_KEYS)
    _remove(form, FORM_KEYS)
    # A program may store these lists in place or by reference.
    form.Fields = Array(list(form.Fields))
    for page in document.pages:
        page.obj.Annots = Array(list(page.obj.get("/Annots", [])))
        _respell(page.obj, "/MediaBox", "/CropBox", "/BleedBox", "/TrimBox")


def _remove(dictionary: Object, keys: set[str]) -> None:
    for key in keys & set(dictionary.keys()):
        del dictionary[key]


def _respell(dictionary: Object, *rectangles: str) -> None:
    """One program writes 48, and another 48.0."""
    for key in filter(dictionary.__contains__, rectangles):
        dictionary[key] = Array(f"{float(number):.3f}" for number in dictionary[key])


def _written(document: Pdf) -> bytes:
    """The objects that the document uses, numbered in the order in which they are reached."""
    written = BytesIO()
    document.save(
        written,
        static_id=True,
        force_version="1.7",
        fix_metadata_version=False,
        compress_streams=False,
        stream_decode_level=pikepdf.StreamDecodeLevel.none,
        object_stream_mode=pikepdf.ObjectStreamMode.disable,
    )
    return written.getvalue()


def _description(document: Pdf) -> set[tuple[str, str]]:
    info = document.trailer.get("/Info", pikepdf.Dictionary())
    described = {(key, str(value)) for key, value in info.items() if key not in BOOKKEEPING}
    if "/Metadata" in document.Root:
        described |= {
            (element.tag, " ".join(" ".join(element.itertext()).split()))
            for element in ElementTree.fromstring(document.Root.Metadata.read_bytes()).iter()
            if element.tag.startswith(DUBLIN_CORE) and element.tag != f"{DUBLIN_CORE}format"
        }
    return {(key, value) for key, value in described if value}

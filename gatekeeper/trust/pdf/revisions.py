"""What may be appended to a signed PDF: a signature in a waiting field, or validation data.

pyHanko's own judgement is looser. It allows new invisible fields, new metadata and trailing bytes.
"""

import re
from xml.etree import ElementTree

from pyhanko.pdf_utils.generic import DictionaryObject
from pyhanko.pdf_utils.reader import HistoricalResolver, PdfFileReader
from pyhanko.sign.diff_analysis import (
    DEFAULT_DIFF_POLICY,
    FormUpdatingRule,
    ModificationLevel,
    SigFieldCreationRule,
    SigFieldModificationRule,
    StandardDiffPolicy,
    SuspiciousModification,
)
from pyhanko.sign.diff_analysis.constants import VALUE_UPDATE_KEYS
from pyhanko.sign.fields import MDPPerm, enumerate_sig_fields
from pyhanko.sign.validation import EmbeddedPdfSignature

from gatekeeper.trust.pdf.numbering import UnusedNumbers, displaces_nothing

# Every program that saves a PDF rewrites these.
BOOKKEEPING = {"/ModDate", "/Producer"}
# The part of XMP that describes a document: its title, authors, subject and rights.
DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"

RULES = StandardDiffPolicy(
    [
        *DEFAULT_DIFF_POLICY.global_rules,
        UnusedNumbers().as_qualified(ModificationLevel.LTA_UPDATES),
    ],
    FormUpdatingRule(
        [
            SigFieldCreationRule(),  # type: ignore[no-untyped-call]
            # poppler dates the field that it signs.
            SigFieldModificationRule(value_update_keys=VALUE_UPDATE_KEYS | {"/M"}),
        ]
    ),
)


class AlteredError(Exception):
    """Its message ends the sentence "It is not as it was signed"."""


def require_only_signatures(reader: PdfFileReader, pdf: bytes) -> None:
    signatures = {each.signed_revision: each for each in reader.embedded_signatures}
    first, last = min(signatures), reader.xrefs.total_revisions - 1
    if len(signatures) < len(reader.embedded_signatures):
        raise AlteredError("two signatures claim one revision")
    if not _ends_cleanly(reader, pdf, signatures.get(last)):
        raise AlteredError("bytes were added at its end")
    for revision in range(first + 1, last + 1):
        old, new = (reader.get_historical_resolver(r) for r in (revision - 1, revision))
        _require_allowed(old, new, signatures.get(revision))


def _ends_cleanly(reader: PdfFileReader, pdf: bytes, last: EmbeddedPdfSignature | None) -> bool:
    if last:
        return bool(last.byte_range[2] + last.byte_range[3] == len(pdf))
    table = reader.xrefs.get_xref_container_info(reader.xrefs.total_revisions - 1)
    _, _, tail = pdf[table.end_location :].partition(b"startxref")
    return bool(re.fullmatch(rb"\s+\d+\s+%%EOF\r?\n?", tail))


def _require_allowed(
    old: HistoricalResolver, new: HistoricalResolver, signature: EmbeddedPdfSignature | None
) -> None:
    if not displaces_nothing(old, new, signature.field_name if signature else None):
        raise AlteredError("a part of it was displaced")
    _set_tags_aside(old, new)
    try:
        change = RULES.apply(old, new, doc_mdp=MDPPerm.FILL_FORMS)
    except SuspiciousModification:
        raise AlteredError("its pages, fields or attachment were changed") from None
    signed = {signature.field_name} if signature else set()
    countersigns = signature is not None and signature.sig_object_type == "/Sig"
    if _fields(new) - _fields(old) - (set() if countersigns else signed):
        raise AlteredError("a field was added")
    if _description(old) != _description(new):
        raise AlteredError("its metadata was changed")
    if countersigns:
        allowed = change.changed_form_fields <= signed
    else:
        adds_validation = signature is not None or _has_new_validation_data(new)
        allowed = adds_validation and change.modification_level <= ModificationLevel.LTA_UPDATES
    if not allowed:
        raise AlteredError("something other than a signature or its validation data was added")


def _set_tags_aside(old: HistoricalResolver, new: HistoricalResolver) -> None:
    """Spare pyHanko a walk through the tags, which are most of a dossier. None may change."""
    if tags := old.root.get_value_as_reference("/StructTreeRoot", optional=True):
        if tags in new.reader.xrefs.explicit_refs_in_revision(new.revision):
            raise AlteredError("its text for screen readers was changed")
        old.cache[tags] = DictionaryObject()  # type: ignore[no-untyped-call]


def _fields(revision: HistoricalResolver) -> set[str]:
    return {name for name, _, _ in enumerate_sig_fields(revision)}


def _has_new_validation_data(revision: HistoricalResolver) -> bool:
    if "/DSS" not in revision.root:
        return False
    store = revision.collect_dependencies(revision.root.raw_get("/DSS"))
    return bool(store & revision.reader.xrefs.explicit_refs_in_revision(revision.revision))


def _description(revision: HistoricalResolver) -> set[tuple[str, str]]:
    trailer, root = revision.trailer_view, revision.root
    info = trailer["/Info"] if "/Info" in trailer else {}  # noqa: SIM401 (`get` does not resolve)
    described = {(key, str(info[key])) for key in info if key not in BOOKKEEPING}
    if "/Metadata" in root:
        described |= {
            (element.tag, " ".join(" ".join(element.itertext()).split()))
            for element in ElementTree.fromstring(root["/Metadata"].data).iter()
            if element.tag.startswith(DUBLIN_CORE) and element.tag != f"{DUBLIN_CORE}format"
        }
    return {(key, value) for key, value in described if value}

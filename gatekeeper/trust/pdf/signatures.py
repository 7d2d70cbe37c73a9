"""Read a PDF's signatures, and refuse it unless each is intact. Whom to trust is asked later."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from asn1crypto import cms, parser
from pikepdf import Array, Name, Object, Pdf, Rectangle
from pyhanko.pdf_utils.generic import parse_pdf_date
from pyhanko.sign.fields import MDPPerm
from pyhanko.sign.general import extract_certificate_info, extract_signer_info

from gatekeeper.errors import UntrustedError
from gatekeeper.trust.keys.x509 import Chain
from gatekeeper.trust.pdf.cms import (
    AlteredError,
    Timestamp,
    claimed_time,
    read_timestamp,
    signer_of,
    timestamp_on,
)
from gatekeeper.trust.pdf.revisions import Revision, fields_of, open_pdf, require_only_signatures
from gatekeeper.trust.pdf.signing import CUSTODIAN_FIELD

OUR_MECHANISMS = {"ec": "sha256_ecdsa", "rsa": "sha256_rsa", "rsassa_pss": "rsassa_pss"}


@dataclass(frozen=True)
class Signature:
    field: str
    chain: Chain
    time: datetime  # by the signer's own clock
    timestamp: Timestamp | None
    reason: str
    digest: str  # of the bytes that it covers


@dataclass(frozen=True, repr=False)
class SignedContents:
    custodian: Signature
    countersignatures: Sequence[Signature]
    attachment: bytes


@dataclass(frozen=True, repr=False)
class _FilledField:
    revision: Revision
    value: Object  # the signature dictionary
    covered: bytes  # the file up to the revision's end, without the `gap`
    gap: bytes  # the CMS structure, in hexadecimal
    envelope: cms.ContentInfo


def read_signed(pdf: bytes, where: Path) -> SignedContents:
    try:
        with open_pdf(pdf) as document:
            return _read(document, pdf)
    except AlteredError as fault:
        raise UntrustedError(f"{where}: is not as it was signed: {fault}.") from None
    except Exception:  # a parser may raise anything on altered bytes
        raise UntrustedError(f"{where}: is damaged, or is no document of Gatekeeper's.") from None


def field_size(pdf: bytes, role: str) -> tuple[float, float]:
    with open_pdf(pdf) as document:
        rectangle = Rectangle(Array(fields_of(document)[role].Rect))
    return rectangle.width, rectangle.height


def _read(document: Pdf, pdf: bytes) -> SignedContents:
    fields = fields_of(document) if "/AcroForm" in document.Root else {}
    filled = [_filled(name, field.V, pdf) for name, field in fields.items() if "/V" in field]
    filled.sort(key=lambda each: each.revision.end)
    if not filled or filled[0].revision[1:] != (CUSTODIAN_FIELD, False):
        raise AlteredError("it lacks the custodian's signature")
    if not _is_as_we_sign(filled[0]):
        raise AlteredError("the custodian's signature was changed")
    for stamp in (each for each in filled if each.revision.is_timestamp):
        read_timestamp(stamp.envelope["content"], stamp.covered)
    custodian, *others = (_signature(each) for each in filled if not each.revision.is_timestamp)
    require_only_signatures(pdf, [each.revision for each in filled])
    _, file = document.Root.Names.EmbeddedFiles.Names
    return SignedContents(custodian, others, file.EF.F.read_bytes())


def _filled(name: str, value: Object, pdf: bytes) -> _FilledField:
    first, start, end, rest = map(int, value.ByteRange)
    gap, contents = pdf[start:end], bytes(value.Contents)
    is_whole = first == 0 < start < end < end + rest <= len(pdf)
    if not is_whole or gap.lower() != b"<%s>" % contents.hex().encode():
        raise AlteredError("a signature covers only a part of it")
    # No signature can cover its own place in the file, so the spare room there must be empty.
    if any(contents[parser.peek(contents) :]):
        raise AlteredError("bytes were put beside a signature")
    revision = Revision(end + rest, name, value.get("/Type") == Name.DocTimeStamp)
    covered = pdf[:start] + pdf[end : end + rest]
    return _FilledField(revision, value, covered, gap, cms.ContentInfo.load(contents))


def _is_as_we_sign(field: _FilledField) -> bool:
    """It allows signing alone, and the parts that it cannot cover are as we write them."""
    data = field.envelope["content"]
    info, signer = extract_signer_info(data), extract_certificate_info(data).signer_cert
    mechanism = OUR_MECHANISMS[signer.public_key.algorithm]
    return bool(
        MDPPerm.FILL_FORMS.value == field.value.Reference[0].TransformParams.P
        and field.gap == field.gap.upper()
        and field.envelope.contents.endswith(data.contents)
        and data["encap_content_info"]["content"].native is None
        and data["version"].native == info["version"].native == "v1"
        and [each.dump() for each in data["digest_algorithms"]] == [info["digest_algorithm"].dump()]
        and info["sid"].chosen["issuer"].dump() == signer.issuer.dump()
        and info["signature_algorithm"]["algorithm"].native == mechanism
    )


def _signature(field: _FilledField) -> Signature:
    data, value = field.envelope["content"], field.value
    chain, timestamp = signer_of(data, field.covered), timestamp_on(data)
    dated = parse_pdf_date(str(value.M), strict=False) if "/M" in value else None
    time = claimed_time(data) or dated or (timestamp and timestamp.time)
    if not time:
        raise AlteredError("a signature does not say when it was made")
    return Signature(
        str(field.revision.field),
        chain,
        time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC),
        timestamp,
        str(value.get("/Reason", "")),
        hashlib.sha256(field.covered).hexdigest(),
    )

"""Put PAdES signatures on a PDF."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from asn1crypto import algos, cms, keys
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from pyhanko.pdf_utils.content import PdfContent
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.pdf_utils.layout import AxisAlignment, SimpleBoxLayoutRule
from pyhanko.pdf_utils.metadata import xmp_xml  # noqa: F401 (or it loads only after the layout)
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.pdf_utils.writer import BasePdfFileWriter
from pyhanko.sign import fields, signers, timestamps
from pyhanko.sign.general import extract_signer_info, optimal_pss_params
from pyhanko.sign.signers.constants import ESIC_EXTENSION_1
from pyhanko.stamp import StaticStampStyle
from pyhanko_certvalidator.registry import SimpleCertificateStore

from gatekeeper.errors import InputError
from gatekeeper.model.document import Box
from gatekeeper.trust.keys.paths import as_asn1
from gatekeeper.trust.keys.signing_key import SigningKey
from gatekeeper.trust.keys.x509 import holder
from gatekeeper.trust.pdf.cms import STRONG_HASHES

CUSTODIAN_FIELD = "Gatekeeper (custodian)"  # no role can have this name
_FILL = SimpleBoxLayoutRule(AxisAlignment.ALIGN_MIN, AxisAlignment.ALIGN_MIN)


@dataclass(frozen=True, repr=False)
class SignedPdf:
    pdf: bytes
    digest: str  # of the bytes that the newest signature covers


def sign_as_custodian(pdf: bytes, key: SigningKey, roles: Mapping[str, Box | None]) -> SignedPdf:
    """After this, all that the PDF allows is a signature in each role's field."""
    writer = IncrementalPdfFileWriter.from_reader(_reader(pdf))
    for role, box in roles.items():
        fields.append_signature_field(writer, _field(role, box))
    return _sign(writer, key, CUSTODIAN_FIELD)


def countersign_pdf(pdf: bytes, key: SigningKey, role: str, reason: str, stamp: bytes) -> SignedPdf:
    """`stamp` is a one-page PDF to show in the field. pyHanko's own uses a font that PDF/A bans."""
    style = StaticStampStyle(border_width=0, background=_Page(stamp), background_layout=_FILL)
    return _sign(IncrementalPdfFileWriter.from_reader(_reader(pdf)), key, role, reason, style)


def _reader(pdf: bytes) -> PdfFileReader:
    return PdfFileReader(BytesIO(pdf), strict=False)  # strictness refuses what poppler has signed


class _Page(PdfContent):
    def __init__(self, pdf: bytes) -> None:
        super().__init__()
        self.pdf = pdf

    def render(self) -> bytes:
        assert self.writer is not None
        self.resources.xobject["/Page"] = self.writer.import_page_as_xobject(_reader(self.pdf))
        return b"/Page Do"


class _ArchivalSigner(signers.PdfSigner):
    def register_extensions(self, pdf_out: BasePdfFileWriter, *, md_algorithm: str) -> None:
        """For ECDSA pyHanko would declare PDF 2.0, but PDF/A-3 is PDF 1.7."""
        pdf_out.register_extension(ESIC_EXTENSION_1)


class _KeySigner(signers.SimpleSigner):
    digest = b""  # the last that it signed, which would otherwise take a reading of the whole PDF

    async def async_sign(self, data_digest: bytes, *args: Any, **kwargs: Any) -> cms.ContentInfo:
        self.digest = data_digest
        return await super().async_sign(data_digest, *args, **kwargs)


class _TimeStamper(timestamps.HTTPTimeStamper):
    async def async_timestamp(self, message_digest: bytes, md_algorithm: str) -> cms.ContentInfo:
        try:
            token = await super().async_timestamp(message_digest, md_algorithm)
        except (timestamps.TimestampRequestError, ValueError, TypeError):
            raise InputError(
                "The server in GATEKEEPER_TIMESTAMP_URL gave no timestamp, so nothing was signed."
            ) from None
        algorithm = extract_signer_info(token["content"])["digest_algorithm"]["algorithm"].native
        if algorithm not in STRONG_HASHES:
            raise InputError(
                f"The server in GATEKEEPER_TIMESTAMP_URL signs with {algorithm.upper()}, which "
                "`verify` would refuse, so nothing was signed. Use one that signs with SHA-256."
            )
        return token


def _field(role: str, box: Box | None) -> fields.SigFieldSpec:
    if box is None:
        return fields.SigFieldSpec(role, readable_field_name=role)
    corners = round(box.left), round(box.bottom), round(box.right), round(box.top)
    return fields.SigFieldSpec(role, box.page, corners, readable_field_name=role)


def _sign(
    writer: IncrementalPdfFileWriter,
    key: SigningKey,
    field: str,
    reason: str | None = None,
    style: StaticStampStyle | None = None,
) -> SignedPdf:
    about = signers.PdfSignatureMetadata(
        field_name=field,
        name=holder(key.certificate),
        reason=reason,
        md_algorithm="sha256",
        subfilter=fields.SigSeedSubFilter.PADES,
        certify=field == CUSTODIAN_FIELD,
        docmdp_permissions=fields.MDPPerm.FILL_FORMS,
    )
    url = os.environ.get("GATEKEEPER_TIMESTAMP_URL")
    timestamper = _TimeStamper(url, timeout=30) if url else None
    with_key = _signer(key)
    signer = _ArchivalSigner(about, with_key, timestamper=timestamper, stamp_style=style)
    # pyHanko runs an event loop, and a notebook's thread already has one.
    with ThreadPoolExecutor(1) as thread:
        pdf = thread.submit(signer.sign_pdf, writer).result().getvalue()
    return SignedPdf(pdf, with_key.digest.hex())


def _signer(key: SigningKey) -> _KeySigner:
    own, *issuers = map(as_asn1, key.chain)
    private = key.private.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())
    store = SimpleCertificateStore.from_certs(issuers)  # type: ignore[no-untyped-call]
    mechanism = None
    if own.public_key.algorithm == "rsassa_pss":  # for such a key, pyHanko chooses none
        padding = optimal_pss_params(own, "sha256")
        mechanism = algos.SignedDigestAlgorithm({"algorithm": "rsassa_pss", "parameters": padding})
    return _KeySigner(own, keys.PrivateKeyInfo.load(private), store, mechanism)

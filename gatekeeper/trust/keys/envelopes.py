"""Signatures outside a PDF. Each covers its kind too, as in DSSE, so none serves as another."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from cryptography.x509 import Certificate
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import UnverifiedSignatureError
from securesystemslib.signer import CryptoSigner, Signature, SSlibKey

from gatekeeper.errors import UntrustedError
from gatekeeper.model.record import Stored
from gatekeeper.trust.keys.signing_key import SigningKey
from gatekeeper.trust.keys.x509 import Chain, from_pem, to_pem
from gatekeeper.trust.storage import Content, parse


class SignedFile(Stored):
    """A signed file that people can read, and that survives a change of spacing or line ends."""

    format: Literal[1] = 1
    kind: str
    content: dict[str, Any]
    certificates: Sequence[str]
    signature: str


def sign(key: SigningKey, kind: str, text: str) -> str:
    return str(CryptoSigner(key.private).sign(signed_bytes(kind, text)).signature)


def is_signed_by(certificate: Certificate, kind: str, text: str, signature: str) -> bool:
    key = SSlibKey.from_crypto(certificate.public_key())
    try:
        key.verify_signature(Signature(key.keyid, signature), signed_bytes(kind, text))
    except UnverifiedSignatureError:
        return False
    return signature == bytes.fromhex(signature).hex()  # one spelling, so that any edit shows


def sign_envelope(key: SigningKey, kind: str, content: Stored) -> str:
    fields = content.model_dump(mode="json", exclude_none=True)
    file = SignedFile(
        kind=kind,
        content=fields,
        certificates=[to_pem(each) for each in key.chain],
        signature=sign(key, kind, _canonical(fields)),
    )
    return file.model_dump_json(indent=2) + "\n"


def open_envelope(path: Path, kind: str, model: type[Content]) -> tuple[Content, Chain]:
    """The content and who signed it. Whether they may is for the caller to ask."""
    file = parse(SignedFile, path.read_bytes(), path)
    if file.kind != kind:
        raise UntrustedError(f"{path}: is no {kind}.")
    text = _canonical(file.content)
    try:
        chain = [from_pem(pem) for pem in file.certificates]
        intact = is_signed_by(chain[0], kind, text, file.signature)
    except (ValueError, IndexError):
        intact = False
    if not intact:
        raise UntrustedError(f"{path}: was altered after it was signed.")
    return parse(model, text, path), chain


def _canonical(fields: dict[str, Any]) -> str:
    return json.dumps(fields, sort_keys=True, separators=(",", ":"))


def signed_bytes(kind: str, text: str) -> bytes:
    return bytes(Envelope(text.encode(), f"gatekeeper/{kind}", {}).pae())

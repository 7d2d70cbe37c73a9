"""Is a dossier or a certificate authentic, and is each of its signers who they should be?"""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from gatekeeper.errors import UntrustedError
from gatekeeper.model.record import ATTESTATION, REPORT, RESULT, Record, Stored
from gatekeeper.trust.attestation import attests
from gatekeeper.trust.keys.trust_store import TIMESTAMPS, TrustStore
from gatekeeper.trust.keys.x509 import Chain, from_pem, key_id, label, path_to, stamps_time
from gatekeeper.trust.ledger.chain import Ledger
from gatekeeper.trust.pdf.signatures import Signature, read_signed
from gatekeeper.trust.release_certificate import ReleaseCertificate
from gatekeeper.trust.storage import parse

APPROVED, REJECTED = "Approved", "Rejected"  # a countersignature's reason starts with one
# Someone who has only a PDF reader types the reason, and may put a refusal in other words.
REFUSAL = re.compile(r"reject|refus|declin|denied|disapprov|(not|n['’]t)\s+(be\s+)?approv", re.I)


class _Kind(Stored):
    kind: str


@dataclass(frozen=True, repr=False)
class Authentic:
    path: Path  # of the PDF
    pdf: bytes
    attachment: bytes
    record: Record | ReleaseCertificate
    custodian: Signature
    countersignatures: Sequence[Signature]

    @property
    def dossier(self) -> str:
        """The SHA-256 of the result, which countersignatures leave as it is."""
        if isinstance(self.record, ReleaseCertificate):
            return self.record.dossier
        return hashlib.sha256(self.attachment).hexdigest()

    @property
    def missing(self) -> list[str]:
        signed = {signature.field for signature in self.countersignatures}
        return [role for role in self.record.roles if role not in signed]


def rejects(signature: Signature) -> bool:
    reason = signature.reason
    return not reason.startswith(f"{APPROVED}:") and bool(REFUSAL.search(reason))


def authenticate(path: Path, store: TrustStore, ledger: Ledger) -> Authentic:
    """`path` is a dossier's folder, its PDF alone, or a certificate."""
    file = path / REPORT if path.is_dir() else path
    pdf = _part(file)
    contents = read_signed(pdf, file)
    custodian = contents.custodian
    store.require_custodian(file, custodian.chain, *_times(custodian, store, ledger))
    record = _record(contents.attachment, file)
    document = Authentic(file, pdf, contents.attachment, record, custodian, [])
    for signature in contents.countersignatures:
        times = _times(signature, store, ledger)
        if objection := objection_to(document, signature.field, signature.chain, store, *times):
            signer = label(signature.chain[0])
            raise UntrustedError(
                f"{file}: is countersigned as '{signature.field}' by {signer}, {objection}."
            )
        document = replace(document, countersignatures=[*document.countersignatures, signature])
    if path.is_dir():
        _require_companions(path, document)
    return document


def objection_to(
    document: Authentic,
    role: str,
    chain: Chain,
    store: TrustStore,
    time: datetime,
    proven: datetime | None = None,
) -> str | None:
    """Why this signer cannot be the next to countersign. The signed result names who may."""
    custody = document.record.custody if isinstance(document.record, Record) else None
    if key_id(chain[0]) == key_id(document.custodian.chain[0]):
        return "whose key ran the check"
    for earlier in document.countersignatures:
        if key_id(chain[0]) == key_id(earlier.chain[0]):
            return f"whose key has already signed as '{earlier.field}'"
    named = custody.approvers.get(role, ()) if custody and role in document.missing else ()
    return store.objection(map(from_pem, named), chain, time, proven)


def stamped_time(signature: Signature, store: TrustStore) -> datetime | None:
    """The time of signing according to a timestamp authority that is trusted here."""
    if (stamp := signature.timestamp) is None:
        return None
    path = path_to(store.granted(TIMESTAMPS), stamp.chain, stamp.time)
    is_sound = path and stamps_time(path[0]) and not any(map(store.is_withdrawn, path))
    return stamp.time if is_sound else None


def _times(
    signature: Signature, store: TrustStore, ledger: Ledger
) -> tuple[datetime, datetime | None]:
    """When it was made, and by when it is proven to have existed."""
    stamped = stamped_time(signature, store)
    entered = (entry.time for entry in ledger.entries if entry.signature == signature.digest)
    return stamped or signature.time, stamped or next(entered, None)


def _record(attachment: bytes, where: Path) -> Record | ReleaseCertificate:
    if parse(_Kind, attachment, where).kind == "certificate":
        return parse(ReleaseCertificate, attachment, where)
    return parse(Record, attachment, where)


def _require_companions(folder: Path, document: Authentic) -> None:
    record, result, signer = document.record, document.attachment, document.custodian.chain[0]
    if _part(folder / RESULT) != result:
        raise UntrustedError(f"{folder / RESULT}: differs from the result that was signed.")
    attestation = _part(folder / ATTESTATION)
    if not (isinstance(record, Record) and attests(attestation, record, result, signer)):
        raise UntrustedError(f"{folder / ATTESTATION}: is altered, or is another dossier's.")


def _part(path: Path) -> bytes:
    if not path.is_file():
        raise UntrustedError(f"{path}: is missing, so this is no whole dossier.")
    return path.read_bytes()

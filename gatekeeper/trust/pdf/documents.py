"""Is a dossier or a certificate authentic, and is each of its signers who they should be?"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from cryptography.x509 import Certificate

from gatekeeper.errors import UntrustedError
from gatekeeper.model.record import ATTESTATION, REPORT, RESULT, Record, Stored
from gatekeeper.trust.attestation import attests
from gatekeeper.trust.keys.paths import NoPathError, path_to
from gatekeeper.trust.keys.trust_store import TIMESTAMPS, TrustStore
from gatekeeper.trust.keys.x509 import Chain, from_pem, key_id, label, stamps_time
from gatekeeper.trust.ledger.chain import Ledger
from gatekeeper.trust.pdf.signatures import Signature, read_signed
from gatekeeper.trust.release_certificate import ReleaseCertificate
from gatekeeper.trust.storage import parse


class _Kind(Stored):
    kind: str


@dataclass(frozen=True, repr=False)
class SignedDocument:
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
    def signers(self) -> dict[str, Certificate]:
        """Who has signed in each role's field, whatever they said."""
        return {signature.field: signature.chain[0] for signature in self.countersignatures}


def authenticate(path: Path, store: TrustStore, ledger: Ledger) -> SignedDocument:
    """`path` is a dossier's folder, its PDF alone, or a certificate."""
    file = path / REPORT if path.is_dir() else path
    pdf = _part(file)
    contents = read_signed(pdf, file)
    custodian = contents.custodian
    store.require_custodian(file, custodian.chain, *_times(custodian, store, ledger))
    record = _record(contents.attachment, file)
    document = SignedDocument(file, pdf, contents.attachment, record, custodian, [])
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
    document: SignedDocument,
    role: str,
    chain: Chain,
    store: TrustStore,
    time: datetime,
    proven: datetime | None = None,
) -> str | None:
    """Why this signer cannot be the next to countersign. The signed result names who may."""
    conflict = key_conflict(chain[0], [document.custodian.chain[0]], document.signers)
    return conflict or store.objection(named_for(document, role), chain, time, proven)


def key_conflict(
    signer: Certificate, custodians: Iterable[Certificate], others: Mapping[str, Certificate]
) -> str | None:
    """No key approves its own check, or fills two roles. `others` are the signers by role."""
    if key_id(signer) in map(key_id, custodians):
        return "whose key ran the check"
    filled = (role for role, other in others.items() if key_id(other) == key_id(signer))
    return next((f"whose key has already signed as '{role}'" for role in filled), None)


def named_for(document: SignedDocument, role: str) -> list[Certificate]:
    custody = document.record.custody if isinstance(document.record, Record) else None
    return [from_pem(pem) for pem in custody.approvers.get(role, ())] if custody else []


def stamped_time(signature: Signature, store: TrustStore) -> datetime | None:
    """The time of signing according to a timestamp authority that is trusted here."""
    if (stamp := signature.timestamp) is None:
        return None
    try:
        path = path_to(store.granted(TIMESTAMPS), stamp.chain, stamp.time)
    except NoPathError:
        return None
    is_sound = stamps_time(path[0]) and not any(map(store.is_withdrawn, path))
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


def _require_companions(folder: Path, document: SignedDocument) -> None:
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

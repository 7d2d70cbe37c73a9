"""Decisions that an approval page signs in a browser, and that the custodian imports.

The page signs with ECDSA on P-256, over the DSSE encoding of its content as canonical JSON.
"""

import hashlib
import json
import re
from base64 import b64decode
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path
from typing import Literal

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from cryptography.x509 import Certificate
from pydantic import AwareDatetime, ConfigDict, Field

from gatekeeper.errors import InputError, UntrustedError
from gatekeeper.model.record import Stored
from gatekeeper.system.clock import now
from gatekeeper.trust.approvals import LONGEST_REASON
from gatekeeper.trust.approvals.sign_offs import Answer, SignOff, entered_approvals
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.envelopes import signed_bytes
from gatekeeper.trust.keys.signing_key import issue_certificate, name_of, signing_key
from gatekeeper.trust.keys.trust_store import TrustStore, trust
from gatekeeper.trust.keys.x509 import BROWSER_KEYS, SHORT_FINGERPRINT, is_current, key_id, label
from gatekeeper.trust.ledger.chain import Ledger, append
from gatekeeper.trust.ledger.entries import Entry, Event, Kind
from gatekeeper.trust.ledger.facts import Facts
from gatekeeper.trust.pdf.documents import key_conflict
from gatekeeper.trust.status import Status
from gatekeeper.trust.storage import parse
from gatekeeper.trust.verifying import NotClearedError

KIND, KEY_KIND = "decision", "approver's key"
LARGEST = 2**16  # bytes; a decision takes under 3,000


class DecisionFile(Stored):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1]
    kind: Literal["decision"]
    content: dict[str, str]
    signature: str = Field(pattern="^[0-9a-f]{128}$")  # r and s, as WebCrypto gives them


class DecisionContent(Stored):
    dossier: str  # the SHA-256 of its result.json
    role: str
    decision: Answer
    reason: str = Field(min_length=1, max_length=LONGEST_REASON)
    signed: AwareDatetime
    name: str = Field(min_length=1)
    key: str  # public, as SubjectPublicKeyInfo in base64


@dataclass(frozen=True)
class _Received:
    path: Path
    file: DecisionFile
    content: DecisionContent
    digest: str  # of the content, since ECDSA gives it many signatures
    certificate: Certificate  # made here, and of no weight until it is trusted


def import_decision_file(path: Path, fingerprint: str | None = None) -> list[Event]:
    """`fingerprint` is what the approver read out. It has their key trusted for the role."""
    received, home = _read(path), Home.current()
    content = received.content
    if fingerprint is not None:
        _require_fingerprint(received, fingerprint)
    with home.locked():
        ledger, store = Ledger.open(home), TrustStore.of(home)
        request = _request_for(received, ledger)
        if any(entry.signature == received.digest for entry in ledger.entries):
            return []
        known = _trusted_certificate(received, store)
        certificate = known or received.certificate
        _require_entitled(received, certificate, store, ledger)
        if content.decision is Answer.APPROVED:
            _require_open(request, ledger, path)
        if known is None and fingerprint is None:
            raise _stranger(received)
        key = signing_key(home)
        if known is None:
            trust(home, [certificate], content.role)
        reason = f"{content.decision}: {content.reason}"
        time = content.signed.astimezone(UTC)
        sign_off = SignOff(content.role, [certificate], time, reason, received.digest)
        append(home, key, event := sign_off.entered_after(request, received.file.model_dump_json()))
    return [event]


def _read(path: Path) -> _Received:
    with path.open("rb") as stream:
        stored = stream.read(LARGEST)
    if KEY_KIND.encode() in stored and b'"encrypted"' in stored:
        raise InputError(
            f"{path}: is an approver's key, which they should keep to themselves. Delete it, and "
            "ask for the file whose name starts with 'decision'."
        )
    file = parse(DecisionFile, stored, path)
    text = json.dumps(file.content, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    try:
        message = signed_bytes(KIND, text)
        key = serialization.load_der_public_key(b64decode(file.content["key"], validate=True))
        if not (isinstance(key, ec.EllipticCurvePublicKey) and key.curve.name == "secp256r1"):
            raise InvalidSignature
        r, s = int(file.signature[:64], 16), int(file.signature[64:], 16)
        key.verify(encode_dss_signature(r, s), message, ec.ECDSA(hashes.SHA256()))
    except (InvalidSignature, UnsupportedAlgorithm, ValueError, KeyError):
        raise UntrustedError(f"{path}: was altered after it was signed.") from None
    content = parse(DecisionContent, text, path)
    # The trust store holds certificates. This one is trusted itself, so no one asks who issued it.
    issuer = ec.generate_private_key(ec.SECP256R1())
    certificate = issue_certificate(name_of(content.name), key, BROWSER_KEYS, issuer)
    return _Received(path, file, content, hashlib.sha256(message).hexdigest(), certificate)


def _require_fingerprint(received: _Received, fingerprint: str) -> None:
    digits = re.sub(r"[\s:-]", "", fingerprint).lower()
    if len(digits) < SHORT_FINGERPRINT:
        raise InputError(f"Give all {SHORT_FINGERPRINT} characters of the fingerprint.")
    if not key_id(received.certificate).startswith(digits):
        raise UntrustedError(
            f"{received.path}: is signed by a key with another fingerprint. Have it read out "
            "again. If it still differs, someone else made this file."
        )


def _request_for(received: _Received, ledger: Ledger) -> Entry:
    content = received.content
    requests = [e for e in ledger.entries if (e.kind, e.dossier) == (Kind.REQUEST, content.dossier)]
    if not requests:
        raise UntrustedError(
            f"{received.path}: is for another dossier than those on which this home asked for a "
            "decision. Import it where `gatekeeper request` was run."
        )
    if request := next((entry for entry in requests if entry.role == content.role), None):
        return request
    raise UntrustedError(
        f"{received.path}: is for the role '{content.role}', from which no decision on this "
        "dossier was requested."
    )


def _trusted_certificate(received: _Received, store: TrustStore) -> Certificate | None:
    """It carries the name under which the key was trusted, whatever name the file gives."""
    granted = (each for each in store.granted(received.content.role) if is_current(each, now()))
    return next((each for each in granted if key_id(each) == key_id(received.certificate)), None)


def _require_entitled(
    received: _Received, certificate: Certificate, store: TrustStore, ledger: Ledger
) -> None:
    """Whoever approved in one role may still reject in another."""
    content = received.content
    filled = {
        each.role: each.chain[0]
        for _, each in entered_approvals(ledger, content.dossier)
        if each.role != content.role and key_id(each.chain[0]) == key_id(certificate)
        if content.decision is Answer.APPROVED
    }
    conflict = key_conflict(certificate, store.own, filled)
    if objection := conflict or store.objection([certificate], [certificate], now()):
        raise UntrustedError(f"{received.path}: is signed by {label(certificate)}, {objection}.")


def _require_open(request: Entry, ledger: Ledger, path: Path) -> None:
    """What may have happened since the request. `certify` asks for the whole status again."""
    facts = Facts(ledger).about(request.releases[0])
    kinds = {e.kind for e in facts.entries if e.dossier in (None, request.dossier)}
    expires = request.particulars and request.particulars.expires
    applies = {
        Status.WITHDRAWN: Kind.WITHDRAWAL in kinds,
        Status.REJECTED: Kind.REJECTION in kinds or any(facts.rejections()),
        Status.EXPIRED: expires and expires < now().date(),
    }
    if status := next((status for status, holds in applies.items() if holds), None):
        message = f"{path}: {request.name} cannot be approved: its status is '{status}'."
        raise NotClearedError(message, status)


def _stranger(received: _Received) -> UntrustedError:
    """The fingerprint is not quoted, so that it has to come from the approver."""
    content = received.content
    return UntrustedError(
        f"{received.path}: says '{content.decision}' in the name of '{content.name}', but its key "
        f"is not trusted as '{content.role}', so it was not entered. Have them read you the "
        "fingerprint that their page shows, by phone or in person. Then run this again with "
        "--fingerprint and those characters."
    )

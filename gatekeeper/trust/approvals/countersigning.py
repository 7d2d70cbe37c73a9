"""Countersign a dossier, and bring a countersigned one home."""

from gatekeeper.errors import InputError, UntrustedError, near_miss
from gatekeeper.system.clock import now
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.signing_key import SigningKey, signing_key
from gatekeeper.trust.keys.x509 import label
from gatekeeper.trust.ledger.chain import append
from gatekeeper.trust.ledger.entries import Event, Kind, event_about
from gatekeeper.trust.pdf.documents import REJECTED, Authentic, objection_to, rejects
from gatekeeper.trust.pdf.signatures import Signature, read_signed
from gatekeeper.trust.pdf.signing import countersign_pdf
from gatekeeper.trust.status import Status
from gatekeeper.trust.storage import replacing
from gatekeeper.trust.verifying import Verified


def key_for(role: str, verified: Verified, decision: str) -> SigningKey:
    """This home's key, if it may sign as `role` now. Asked before anything is written."""
    document, roles = verified.document, verified.check.roles
    if decision == REJECTED:
        verified.require(Status.AWAITING, Status.CLEARED, Status.REJECTED, to="rejected")
    else:
        verified.require(Status.AWAITING, Status.CLEARED, to="approved")
    if role not in roles:
        raise InputError(f"The policy asks for no approval by '{role}'. {near_miss(role, roles)}")
    if role not in document.missing:
        raise InputError(
            f"{document.path}: is already signed as '{role}'. To undo an approval, have the "
            "custodian run `gatekeeper ledger withdraw`."
        )
    key = signing_key(Home.current())
    if objection := objection_to(document, role, key.chain, verified.store, now()):
        raise UntrustedError(
            f"You cannot sign as '{role}': you are {label(key.certificate)}, {objection}. Before "
            "the check, the custodian names each role's certificates with `gatekeeper keys trust`."
        )
    return key


def countersign(document: Authentic, key: SigningKey, role: str, reason: str, stamp: bytes) -> None:
    """The PDF is replaced by itself and one more signature."""
    path = document.path.resolve()
    pdf = countersign_pdf(document.pdf, key, role, reason, stamp).pdf
    signature = read_signed(pdf, path).countersignatures[-1]
    if path.read_bytes() != document.pdf:
        raise InputError(f"{path}: changed meanwhile, so it was not signed. Try again.")
    with replacing(path, pdf, path.stat().st_mode):
        append(Home.current(), key, _decision(document, signature))


def bring_home(verified: Verified) -> list[Event]:
    """Enter the decisions that the ledger does not yet hold, rejections first."""
    document, home = verified.document, Home.current()
    known = {entry.signature for entry in verified.ledger.entries}
    new = [each for each in document.countersignatures if each.digest not in known]
    events = [_decision(document, each) for each in sorted(new, key=rejects, reverse=True)]
    for event in events:
        append(home, signing_key(home), event)
    return events


def _decision(document: Authentic, signature: Signature) -> Event:
    return event_about(
        document.record,
        Kind.REJECTION if rejects(signature) else Kind.APPROVAL,
        dossier=document.dossier,
        signature=signature.digest,
        by=label(signature.chain[0]),
        role=signature.field,
        reason=signature.reason,
    )

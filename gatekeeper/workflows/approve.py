"""Approvers decide on a dossier: by signing its PDF, or on a page that the custodian sends them."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from gatekeeper.errors import InputError
from gatekeeper.report.disclosed import Disclosed
from gatekeeper.report.formats.pdf import render_pdf
from gatekeeper.report.formats.templating import fill
from gatekeeper.system.clock import now, when
from gatekeeper.system.files import require_new, staged
from gatekeeper.trust.approvals import LONGEST_REASON
from gatekeeper.trust.approvals.countersigning import countersign, key_for
from gatekeeper.trust.approvals.importing import import_countersignatures
from gatekeeper.trust.approvals.sign_offs import Answer
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.signing_key import SigningKey, signing_key
from gatekeeper.trust.keys.x509 import BROWSER_KEYS, holder, is_current, key_id, label
from gatekeeper.trust.ledger.chain import append
from gatekeeper.trust.ledger.entries import Kind, event_about
from gatekeeper.trust.pdf.signatures import field_size
from gatekeeper.trust.status import Status
from gatekeeper.trust.storage import parse
from gatekeeper.trust.verifying import Verified, verify


def sign_dossier(
    verified: Verified, role: str, answer: Answer, reason: str, trusted: Sequence[Path] = ()
) -> Verified:
    """Returns it as it then stands. A signature that came meanwhile is kept, and this follows."""
    while True:
        shown, key = verified.document, key_for(role, verified, answer)
        stamp = _stamp(verified, key, role, answer, reason)
        is_signed = countersign(shown, key, role, f"{answer}: {reason}", stamp)
        verified = verify(shown.path, trusted=trusted)
        if is_signed:
            return verified
        if not verified.document.pdf.startswith(shown.pdf):
            raise InputError(f"{shown.path}: was replaced meanwhile, so it was not signed.")


def _stamp(verified: Verified, key: SigningKey, role: str, answer: Answer, reason: str) -> bytes:
    width, height = field_size(verified.document.pdf, role)
    return render_pdf(
        verified.check,
        "signature.html",
        decision=answer,
        role=role,
        name=holder(key.certificate),
        time=when(now()),
        reason=reason,
        width=width,
        height=height,
    ).pdf


def request_decision(dossier: Path, role: str, path: Path, templates: Path | None = None) -> None:
    """Write the approval page. The ledger takes a decision file only in answer to a request."""
    require_new(path)
    verified, home = verify(dossier), Home.current()
    verified.require_role(role)
    verified.require_ours(to="ask for a decision")
    import_countersignatures(verified.document)
    verified.require(Status.AWAITING, Status.CLEARED, to="approved")
    document, key = verified.document, signing_key(home)
    record = parse(Disclosed, document.attachment, document.path)
    request = _request(verified, role)
    page = fill("request.html", record, templates, medium="screen", scale=1.0, request=request)
    with staged(path) as draft:
        draft.write_bytes(page.encode())
        append(home, key, event_about(record, Kind.REQUEST, dossier=document.dossier, role=role))


def _request(verified: Verified, role: str) -> dict[str, object]:
    document, store = verified.document, verified.store
    usable = (c for c in store.granted(role) if is_current(c, now()) and not store.is_withdrawn(c))
    return {
        "dossier": document.dossier,
        "role": role,
        "custodian": holder(document.custodian.chain[0]),
        "signer": label(document.custodian.chain[0]),
        "trusted": [key_id(each) for each in usable if each.issuer == BROWSER_KEYS],
        "approvals": [
            {"role": each.role, "name": holder(each.chain[0]), "key": key_id(each.chain[0])}
            for each in verified.tally.approvals.values()
        ],
        "longestReason": LONGEST_REASON,
        "pdf": b64encode(document.pdf).decode(),
    }

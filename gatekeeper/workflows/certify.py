"""What follows a check: approvers countersign, and the custodian issues a certificate."""

from pathlib import Path

from gatekeeper.errors import InputError
from gatekeeper.model.record import Record, as_json
from gatekeeper.model.verdict import Outcome
from gatekeeper.report.formats.pdf import render_pdf
from gatekeeper.system.clock import now
from gatekeeper.system.files import require_new, staged
from gatekeeper.trust.approvals.countersigning import bring_home, countersign
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.signing_key import SigningKey, signing_key
from gatekeeper.trust.keys.x509 import fingerprint, holder
from gatekeeper.trust.ledger.chain import append
from gatekeeper.trust.ledger.entries import Kind, event_about
from gatekeeper.trust.pdf.documents import Authentic
from gatekeeper.trust.pdf.signing import field_size, sign_as_custodian
from gatekeeper.trust.release_certificate import Approval, PolicyName, ReleaseCertificate
from gatekeeper.trust.status import Status
from gatekeeper.trust.summary import when
from gatekeeper.trust.verifying import Verified


def sign_off(verified: Verified, key: SigningKey, role: str, reason: str, decision: str) -> None:
    """`decision` is APPROVED or REJECTED."""
    width, height = field_size(verified.document.pdf, role)
    stamp = render_pdf(
        verified.check,
        "signature.html",
        decision=decision,
        role=role,
        name=holder(key.certificate),
        time=when(now()),
        reason=reason,
        width=width,
        height=height,
    )
    countersign(verified.document, key, role, f"{decision}: {reason}", stamp.pdf)


def certify(verified: Verified, path: Path, templates: Path | None = None) -> None:
    """Only where the check was run, since only that ledger knows of rejections and withdrawals."""
    require_new(path)
    document, record, home = verified.document, verified.check, Home.current()
    if document.custodian.chain[0] not in verified.store.own:
        raise InputError(f"{document.path}: only the custodian who ran the check can certify it.")
    bring_home(verified)
    verified.require(Status.CLEARED, to="certified")
    key = signing_key(home)
    clearance = _clearance(document, record, key)
    page = render_pdf(clearance, "certificate.html", templates, attachment=as_json(clearance))
    signed = sign_as_custodian(page.pdf, key, {})
    with staged(path) as draft:
        draft.write_bytes(signed.pdf)
        digests = {"dossier": document.dossier, "signature": signed.digest}
        append(home, key, event_about(clearance, Kind.CERTIFICATE, **digests))


def _clearance(document: Authentic, record: Record, key: SigningKey) -> ReleaseCertificate:
    policy = record.policy
    assert record.release is not None
    approvals = tuple(
        Approval(
            role=signature.field,
            name=holder(signature.chain[0]),
            fingerprint=fingerprint(signature.chain[0]),
            time=signature.time,
        )
        for signature in document.countersignatures
    )
    return ReleaseCertificate(
        created=now(),
        checked=record.created,
        release=record.release,
        particulars=record.particulars,
        policy=PolicyName(
            name=policy.name,
            sha256=policy.sha256,
            roles=policy.roles,
            is_loosened=bool(policy.loosened),
        ),
        waived=tuple(rule.id for rule in record.rules if rule.outcome is Outcome.WAIVED),
        approvals=approvals,
        dossier=document.dossier,
        signer=holder(key.certificate),
        fingerprint=fingerprint(key.certificate),
    )

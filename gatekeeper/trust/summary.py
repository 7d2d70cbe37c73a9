"""What the commands say of a document or a ledger entry, as lines of text."""

from collections.abc import Iterator
from datetime import datetime

from gatekeeper.model.record import Record
from gatekeeper.model.verdict import Outcome
from gatekeeper.trust.keys.trust_store import TrustStore
from gatekeeper.trust.keys.x509 import label
from gatekeeper.trust.ledger.entries import Entry, Event, Kind
from gatekeeper.trust.ledger.releases import release_id
from gatekeeper.trust.pdf.documents import rejects, stamped_time
from gatekeeper.trust.pdf.signatures import Signature
from gatekeeper.trust.release_certificate import ReleaseCertificate
from gatekeeper.trust.status import Status
from gatekeeper.trust.verifying import Verified

MEANINGS = {
    Status.WITHDRAWN: "the custodian has taken this release back",
    Status.REJECTED: "an approver refused this release",
    Status.FAILED: "the checks failed, so nothing may be released",
    Status.EXPIRED: "the date until which it could be used has passed",
    Status.INCONCLUSIVE: "the checks could not decide, so nothing may be released",
    Status.AWAITING: "the checks passed, but it may not be released yet",
    Status.PASSED: "this document names no release's file, and clears none",
    Status.CLEARED: "the checks passed, and no approval is outstanding",
}
NOTABLE = (Outcome.FAIL, Outcome.INCONCLUSIVE, Outcome.WAIVED, Outcome.WARN)

Facts = Iterator[tuple[str, str]]


def summarise(verified: Verified) -> Iterator[str]:
    yield f"{verified.status.upper()}: {MEANINGS[verified.status]}."
    facts = [*_release(verified), *_grounds(verified.document.record), *_signers(verified)]
    width = max(len(title) for title, _ in facts)
    yield from (f"  {title:<{width}}  {text}" for title, text in facts)


def when(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"


def describe(event: Event) -> str:
    release = f"[{event.releases[0][:16]}]" if len(event.releases) == 1 else None
    judges = event.kind in (Kind.CHECK, Kind.COMPARE, Kind.AUDIT)
    parts = (
        f"{event.kind:<11}",
        event.name,
        release,
        "people set aside as a holdout" if event.kind is Kind.SPLIT else None,
        f"{event.verdict} under '{event.policy}'" if judges else None,
        "(no dossier)" if judges and not event.dossier else None,
        event.rule and f"rule '{event.rule}'",
        event.role and f"as '{event.role}'",
        event.by and f"by {event.by}",
        event.reason and f'"{event.reason}"',
    )
    return " ".join(filter(None, parts))


def _release(verified: Verified) -> Facts:
    record = verified.document.record
    if record.release:
        yield "Release", record.release.name
        for file in record.files:
            yield "SHA-256", file.sha256 + (f"  {file.name}" if len(record.files) > 1 else "")
        matched = verified.release and f"{verified.release} is this release"
        yield "Your copy", matched or "not compared"
    for name, value in record.particulars:
        if value:
            yield name.capitalize(), str(value)


def _grounds(record: Record | ReleaseCertificate) -> Facts:
    yield "Verdict", f"{record.verdict} under the policy '{record.policy.name}'"
    if isinstance(record, ReleaseCertificate):
        yield from (("Waived", rule) for rule in record.waived)
        return
    yield from (("Loosened", change) for change in record.policy.loosened)
    for rule in sorted(record.rules, key=lambda rule: rule.outcome.rank):
        if rule.outcome in NOTABLE:
            yield rule.outcome.capitalize(), f"{rule.title} ({rule.id}): {rule.finding}"


def _signers(verified: Verified) -> Facts:
    document, store = verified.document, verified.store
    yield "Signed by", _signed(document.custodian, store)
    if isinstance(document.record, ReleaseCertificate):
        for each in document.record.approvals:
            signer = f"{each.name} [{each.fingerprint[:16]}]"
            yield "Approved", f"{each.role}: {signer}, {when(each.time)}"
    for signature in document.countersignatures:
        reason = f', "{signature.reason}"' if signature.reason else ""
        title = "Rejected" if rejects(signature) else "Approved"
        yield title, f"{signature.field}: {_signed(signature, store)}{reason}"
    if document.missing and verified.status is Status.AWAITING:
        yield "Missing", ", ".join(document.missing)
    yield from (("Ledger", f"{when(e.time)} {describe(e)}") for e in _news(verified))


def _signed(signature: Signature, store: TrustStore) -> str:
    if stamped := stamped_time(signature, store):
        return f"{label(signature.chain[0])}, {when(stamped)} by a trusted timestamp"
    doubt = " (its timestamp's authority is not trusted here)" if signature.timestamp else ""
    return f"{label(signature.chain[0])}, {when(signature.time)}{doubt}"


def _news(verified: Verified) -> list[Entry]:
    """Decisions on this release that the ledger holds and this copy does not show."""
    document = verified.document
    shown = {signature.digest for signature in document.countersignatures}
    release = release_id(document.record.files)
    return [
        entry
        for entry in verified.ledger.entries
        if release in entry.releases and entry.signature not in shown
        if entry.kind in (Kind.WITHDRAWAL, Kind.REJECTION)
        or (entry.dossier == document.dossier and entry.role in document.missing)
    ]

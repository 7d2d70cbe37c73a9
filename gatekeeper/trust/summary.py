"""What `verify`, `approve` and `reject` say of a document, as lines of text."""

from collections.abc import Iterator

from gatekeeper.model.guarantee import budget_text
from gatekeeper.model.record import Record
from gatekeeper.model.verdict import Outcome
from gatekeeper.system.clock import when
from gatekeeper.trust.approvals.sign_offs import Answer, SignOff, sign_offs_in
from gatekeeper.trust.keys.trust_store import TrustStore
from gatekeeper.trust.keys.x509 import SHORT_FINGERPRINT, label
from gatekeeper.trust.ledger.entries import Kind
from gatekeeper.trust.ledger.facts import Facts
from gatekeeper.trust.ledger.releases import release_id
from gatekeeper.trust.ledger.wording import describe
from gatekeeper.trust.pdf.documents import stamped_time
from gatekeeper.trust.pdf.signatures import Signature
from gatekeeper.trust.release_certificate import ReleaseCertificate
from gatekeeper.trust.status import Status, objections_to
from gatekeeper.trust.verifying import MEANINGS, Verified

NOTABLE = (Outcome.FAIL, Outcome.INCONCLUSIVE, Outcome.WAIVED, Outcome.WARN)

Lines = Iterator[tuple[str, str]]  # each a title and its text


def summarise(verified: Verified) -> Iterator[str]:
    yield f"{verified.status.upper()}: {MEANINGS[verified.status]}."
    record = verified.document.record
    lines = [*_release(verified), *_grounds(record), *_signers(verified), *_news(verified)]
    width = max(len(title) for title, _ in lines)
    yield from (f"  {title:<{width}}  {text}" for title, text in lines)


def _release(verified: Verified) -> Lines:
    record = verified.document.record
    if record.release:
        yield "Release", record.release.name
        for file in record.files:
            yield "SHA-256", file.sha256 + (f"  {file.name}" if len(record.files) > 1 else "")
        matched = verified.release and f"{verified.release} is this release"
        yield "Your copy", matched or "not compared"
    for name, value in record.particulars:
        if value:
            yield name.replace("_", " ").capitalize(), str(value)


def _grounds(record: Record | ReleaseCertificate) -> Lines:
    yield "Verdict", f"{record.verdict} under the policy '{record.policy.name}'"
    if isinstance(record, ReleaseCertificate):
        yield from (("Waived", rule) for rule in record.waived)
        yield from (("Warn", f"{w.title} ({w.id}): {w.breach}") for w in record.warnings or ())
    else:
        yield from (("Loosened", change) for change in record.policy.loosened)
        for rule in sorted(record.rules, key=lambda rule: rule.outcome.rank):
            if rule.outcome in NOTABLE:
                yield rule.outcome.capitalize(), f"{rule.title} ({rule.id}): {rule.finding}"
    for analysis in record.analyses:
        yield "Analysis", f"{analysis.name} ({analysis.description}): {analysis.outcome}"
    if (given := record.guarantee) and (spent := record.privacy_spent or given):
        own, total = budget_text(given), budget_text(spent)
        yield "Guarantee", f"differential privacy with {own}; in all on these people, {total}"


def _signers(verified: Verified) -> Lines:
    document, tally = verified.document, verified.tally
    yield "Signed by", _signed(document.custodian, verified.store)
    if isinstance(document.record, ReleaseCertificate):
        for approval in document.record.approvals:
            signer = f"{approval.name} [{approval.fingerprint[:SHORT_FINGERPRINT]}]"
            yield "Approved", f"{approval.role}: {signer}, {when(approval.time)}"
    yield from (("Approved", _sign_off(each, verified)) for each in tally.approvals.values())
    rejections = (each for each in sign_offs_in(document) if each.answer is Answer.REJECTED)
    yield from (("Rejected", _sign_off(each, verified)) for each in rejections)
    yield from (("Not counted", f"{_sign_off(e, verified)}. {why}") for e, why in tally.uncounted)
    if tally.missing and verified.status is Status.AWAITING:
        if document.custodian.chain[0] not in verified.store.own:
            yield "Note", "A decision made in a browser is not in this PDF, but on the certificate."
        yield "Missing", ", ".join(tally.missing)


def _sign_off(sign_off: SignOff, verified: Verified) -> str:
    reason = f', "{sign_off.reason}"' if sign_off.reason else ", with no reason"
    for signature in verified.document.countersignatures:
        if signature.digest == sign_off.digest:
            return f"{sign_off.role}: {_signed(signature, verified.store)}{reason}"
    signer = f"{label(sign_off.chain[0])}, {when(sign_off.time)}"
    return f"{sign_off.role}: {signer} (in the ledger, not in this PDF){reason}"


def _signed(signature: Signature, store: TrustStore) -> str:
    if stamped := stamped_time(signature, store):
        return f"{label(signature.chain[0])}, {when(stamped)} by a trusted timestamp"
    doubt = " (its timestamp's authority is not trusted here)" if signature.timestamp else ""
    return f"{label(signature.chain[0])}, {when(signature.time)}{doubt}"


def _news(verified: Verified) -> Lines:
    """What the ledger holds against this release, and this copy does not show."""
    document, record = verified.document, verified.document.record
    if (release := release_id(record.files)) is None:
        return
    shown = {signature.digest for signature in document.countersignatures}
    for entry in Facts(verified.ledger).about(release).entries:
        is_adverse = entry.kind in (Kind.WITHDRAWAL, Kind.REJECTION, Kind.CORRECTION)
        if is_adverse and entry.signature not in shown:
            yield "Ledger", f"{when(entry.time)} {describe(entry)}"
    signed = record.objections if isinstance(record, Record) else ()
    for objection in objections_to(record, verified.ledger, document.dossier):
        if objection not in signed:
            yield "Ledger", f"{objection.finding} {objection.advice}"

"""Whether a release is cleared. A verdict never changes once signed, but its status may."""

from collections.abc import Collection, Sequence
from datetime import datetime
from enum import StrEnum

from gatekeeper.model.record import Objection, Record, Stored
from gatekeeper.model.verdict import ExitCode, Outcome, Verdict
from gatekeeper.system.clock import now
from gatekeeper.trust.home import Home
from gatekeeper.trust.ledger.chain import Ledger
from gatekeeper.trust.ledger.entries import Kind
from gatekeeper.trust.ledger.facts import Facts
from gatekeeper.trust.ledger.releases import release_id
from gatekeeper.trust.ledger.wording import earlier_release
from gatekeeper.trust.release_certificate import ReleaseCertificate


class Status(StrEnum):
    """Gravest first."""

    WITHDRAWN = "withdrawn"
    REJECTED = "rejected"
    FAILED = "failed"
    EXPIRED = "expired"
    INCONCLUSIVE = "inconclusive"
    AWAITING = "awaiting approval"
    PASSED = "passed"  # a document that names no file, and so clears none
    CLEARED = "cleared"

    @property
    def exit_code(self) -> ExitCode:
        return {
            Status.INCONCLUSIVE: ExitCode.INCONCLUSIVE,
            Status.AWAITING: ExitCode.AWAITING_APPROVAL,
            Status.PASSED: ExitCode.CLEARED,
            Status.CLEARED: ExitCode.CLEARED,
        }.get(self, ExitCode.FAILED)


class Withdrawals(Stored):
    """Recipients get it, so it holds digests and times, and no name or reason."""

    issued: datetime
    releases: dict[str, datetime]  # withdrawn, by `release_id`
    dossiers: dict[str, datetime]  # rejected, by the SHA-256 of their result


def status_of(
    record: Record | ReleaseCertificate,
    ledger: Ledger,
    *,
    missing: Collection[str],
    rejected: bool = False,
    dossier: str | None = None,
    lists: Sequence[Withdrawals] = (),
) -> Status:
    """`missing` are the roles that have not approved, `rejected` is whether the PDF itself holds a
    rejection, and `dossier` is the SHA-256 of the result."""
    signed = record.objections if isinstance(record, Record) else ()
    objections = {each.id for each in (*signed, *objections_to(record, ledger, dossier))}
    is_outdated = "earlier-releases" in objections
    # A correction lets the release be checked again. The dossier that was refused stays refused.
    refused = {entry.dossier for entry in ledger.entries if entry.kind is Kind.REJECTION}
    refused.update(*(each.dossiers for each in lists))
    is_listed = any(release_id(record.files) in each.releases for each in lists)
    expires = record.particulars.expires
    applies = {
        Status.WITHDRAWN: is_listed or "withdrawn" in objections,
        Status.REJECTED: rejected or "rejected" in objections or dossier in refused - {None},
        Status.FAILED: record.verdict is Verdict.FAIL or bool(objections - {"earlier-releases"}),
        Status.EXPIRED: expires is not None and expires < now().date(),
        Status.INCONCLUSIVE: record.verdict is Verdict.INCONCLUSIVE or is_outdated,
        Status.AWAITING: bool(missing),
        Status.PASSED: not record.files,
        Status.CLEARED: True,
    }
    return next(status for status in Status if applies[status])


def status_here(record: Record) -> Status:
    """Of a result that was just made, and that no one has approved yet."""
    return status_of(record, Ledger.open(Home.current()), missing=record.roles)


def objections_to(
    record: Record | ReleaseCertificate, ledger: Ledger, dossier: str | None = None
) -> tuple[Objection, ...]:
    """What the ledger holds against a document's release today, whenever it was signed."""
    release = release_id(record.files)
    if release is None:
        return ()
    facts = Facts(ledger)
    if isinstance(record, Record):
        outcomes = {rule.id: rule.outcome for rule in record.rules}
    else:  # a certificate names only the rules that were waived
        outcomes = {rule: Outcome.PASS for each in facts.judged for rule in each.failed}
        outcomes |= dict.fromkeys(record.waived, Outcome.WAIVED)
    objections = facts.about(release).objections(outcomes)
    adds_up = isinstance(record, Record) and "earlier-releases" in outcomes
    if adds_up and dossier and (certificate := facts.certified_since(dossier)):
        return (*objections, earlier_release(certificate))
    return objections


def withdrawals_in(ledger: Ledger) -> Withdrawals:
    facts = Facts(ledger)
    withdrawn = [entry for entry in ledger.entries if entry.kind is Kind.WITHDRAWAL]
    rejected = [entry for entry in ledger.entries if entry.kind is Kind.REJECTION]
    return Withdrawals(
        issued=now(),
        releases={
            release: entry.time
            for entry in withdrawn
            for named in entry.releases
            for release in sorted(facts.about(named).similar)
        },
        dossiers={entry.dossier: entry.time for entry in rejected if entry.dossier},
    )

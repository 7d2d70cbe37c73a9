"""Whether a release is cleared. A verdict never changes once signed, but its status may."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

from gatekeeper.model.record import Record, Stored
from gatekeeper.model.verdict import ExitCode, Verdict
from gatekeeper.system.clock import now
from gatekeeper.trust.clearance import Clearance
from gatekeeper.trust.home import Home
from gatekeeper.trust.ledger.chain import Ledger
from gatekeeper.trust.ledger.entries import Kind
from gatekeeper.trust.ledger.releases import release_id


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


@dataclass(frozen=True)
class Standing:
    """All that a status follows from."""

    record: Record | Clearance
    missing: Collection[str]
    withdrawn: bool
    rejected: bool

    def status(self, today: date) -> Status:
        record, expires = self.record, self.record.particulars.expires
        applies = {
            Status.WITHDRAWN: self.withdrawn,
            Status.REJECTED: self.rejected,
            Status.FAILED: record.verdict is Verdict.FAIL,
            Status.EXPIRED: expires is not None and expires < today,
            Status.INCONCLUSIVE: record.verdict is Verdict.INCONCLUSIVE,
            Status.AWAITING: bool(self.missing),
            Status.PASSED: not record.files,
            Status.CLEARED: True,
        }
        return next(status for status in Status if applies[status])


def status_here(record: Record) -> Status:
    """Of a result that was just made. To check a withdrawn release again does not clear it."""
    withdrawn = is_withdrawn(record, [withdrawals_in(Ledger.open(Home.current()))])
    return Standing(record, record.roles, withdrawn, rejected=False).status(now().date())


def is_withdrawn(record: Record | Clearance, lists: Sequence[Withdrawals]) -> bool:
    return any(release_id(record.files) in each.releases for each in lists)


def withdrawals_in(ledger: Ledger) -> Withdrawals:
    withdrawn = [entry for entry in ledger.entries if entry.kind is Kind.WITHDRAWAL]
    rejected = [entry for entry in ledger.entries if entry.kind is Kind.REJECTION]
    return Withdrawals(
        issued=now(),
        releases={release: entry.time for entry in withdrawn for release in entry.releases},
        dossiers={entry.dossier: entry.time for entry in rejected if entry.dossier},
    )

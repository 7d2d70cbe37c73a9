"""Is a document authentic, is it for this file, and is the file cleared? Offline, and read-only."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from gatekeeper.data.io.locations import Location
from gatekeeper.errors import GatekeeperError, InputError, near_miss
from gatekeeper.model.record import Record
from gatekeeper.model.verdict import Outcome
from gatekeeper.trust.approvals.sign_offs import Answer, Tally, sign_offs_in, tally
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.trust_store import TrustStore
from gatekeeper.trust.ledger.chain import Ledger
from gatekeeper.trust.ledger.releases import require_same
from gatekeeper.trust.ledger.withdrawals import read_withdrawals
from gatekeeper.trust.pdf.documents import SignedDocument, authenticate
from gatekeeper.trust.status import Status, objections_to, status_of

MEANINGS = {
    Status.WITHDRAWN: "the custodian has taken this release back",
    Status.REJECTED: "an approver refused this release",
    Status.FAILED: "the release failed, so nothing may be released",
    Status.EXPIRED: "the date until which it could be used has passed",
    Status.INCONCLUSIVE: "the checks could not decide, so nothing may be released",
    Status.AWAITING: "the checks passed, but it may not be released yet",
    Status.PASSED: "this document names no release's file, and clears none",
    Status.CLEARED: "the checks passed, and no approval is outstanding",
}


class NotClearedError(GatekeeperError):
    """The document is authentic, and its status forbids what was asked."""

    def __init__(self, message: str, status: Status) -> None:
        super().__init__(message)
        self.exit_code = status.exit_code


@dataclass(frozen=True, repr=False)
class Verified:
    document: SignedDocument
    status: Status
    tally: Tally
    release: Location | None  # the file that it was held against
    store: TrustStore
    ledger: Ledger

    @property
    def check(self) -> Record:
        """Only the dossier of one release can be approved, waived or certified."""
        record = self.document.record
        if not isinstance(record, Record) or not record.files:
            raise InputError(f"{self.document.path}: is not the dossier of a release's file.")
        return record

    def require(self, *allowed: Status, to: str) -> None:
        if self.status not in allowed:
            refusal = f"{self.document.path}: cannot be {to}: its status is '{self.status}'."
            raise NotClearedError(" ".join([refusal, *self._obstacles()]), self.status)

    def require_role(self, role: str) -> None:
        if role not in (roles := self.check.roles):
            hint = near_miss(role, roles)
            raise InputError(f"The policy asks for no approval by '{role}'. {hint}")

    def require_ours(self, to: str) -> None:
        """Only the ledger that entered a check knows of its rejections and withdrawals."""
        custodian, path = self.document.custodian, self.document.path
        if custodian.chain[0] not in self.store.own:
            raise InputError(f"{path}: only the custodian who ran the check can {to}.")
        self.ledger.require_entered(custodian.digest, path)

    def _obstacles(self) -> Iterator[str]:
        if self.status is not Status.AWAITING:
            objections = objections_to(self.document.record, self.ledger, self.document.dossier)
            reasons = [f"{each.finding} {each.advice}" for each in objections]
            yield from reasons or [f"{MEANINGS[self.status].capitalize()}.", *self._stopping()]
            return
        yield f"It lacks the approval of: {', '.join(self.tally.missing)}."
        yield from self.tally.explanations()
        yield "Ask with `gatekeeper request`, and enter answers with `gatekeeper ledger import`."

    def _stopping(self) -> Iterator[str]:
        record = self.document.record
        rules = record.rules if isinstance(record, Record) else ()
        if names := [r.id for r in rules if r.outcome in (Outcome.FAIL, Outcome.INCONCLUSIVE)]:
            yield f"Stopped by: {', '.join(names)}. Page one of the dossier says what to do."


def verify(
    path: Path,
    release: Location | None = None,
    trusted: Iterable[Path] = (),
    withdrawals: Iterable[Path] = (),
) -> Verified:
    """Raises `UntrustedError` if it is altered, signed by a stranger, or for another file."""
    home = Home.current()
    store, ledger = TrustStore.of(home, trusted), Ledger.open(home)
    document = authenticate(path, store, ledger)
    if release is not None:
        require_same(release, document.record.files)
    counted = tally(document, store, ledger)
    status = status_of(
        document.record,
        ledger,
        missing=counted.missing,
        rejected=any(each.answer is Answer.REJECTED for each in sign_offs_in(document)),
        dossier=document.dossier,
        lists=[read_withdrawals(file, store) for file in withdrawals],
    )
    return Verified(document, status, counted, release, store, ledger)

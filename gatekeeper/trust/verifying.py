"""Is a document authentic, is it for this file, and is the file cleared? Offline, and read-only."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from gatekeeper.errors import GatekeeperError, InputError
from gatekeeper.model.record import Record
from gatekeeper.system.clock import now
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.trust_store import TrustStore
from gatekeeper.trust.ledger.chain import Ledger
from gatekeeper.trust.ledger.releases import require_same
from gatekeeper.trust.ledger.withdrawals import read_withdrawals
from gatekeeper.trust.pdf.documents import Authentic, authenticate, rejects
from gatekeeper.trust.status import Standing, Status, is_withdrawn, withdrawals_in


class NotClearedError(GatekeeperError):
    """The document is authentic, and its status forbids what was asked."""

    def __init__(self, message: str, status: Status) -> None:
        super().__init__(message)
        self.exit_code = status.exit_code


@dataclass(frozen=True, repr=False)
class Verified:
    document: Authentic
    status: Status
    release: Path | None  # the file that it was held against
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
            message = f"{self.document.path}: cannot be {to}: its status is '{self.status}'."
            raise NotClearedError(message, self.status)


def verify(
    path: Path,
    release: Path | None = None,
    trusted: Iterable[Path] = (),
    withdrawals: Iterable[Path] = (),
) -> Verified:
    """Raises `UntrustedError` if it is altered, signed by a stranger, or for another file."""
    home = Home.current()
    store, ledger = TrustStore.of(home, trusted), Ledger.open(home)
    document = authenticate(path, store, ledger)
    if release is not None:
        require_same(release, document.record.files)
    lists = [withdrawals_in(ledger), *(read_withdrawals(file, store) for file in withdrawals)]
    rejected = any(document.dossier in each.dossiers for each in lists)
    standing = Standing(
        document.record,
        document.missing,
        withdrawn=is_withdrawn(document.record, lists),
        rejected=rejected or any(map(rejects, document.countersignatures)),
    )
    return Verified(document, standing.status(now().date()), release, store, ledger)

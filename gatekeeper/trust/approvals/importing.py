"""Enter in the ledger what approvers send back, whichever way they signed."""

from collections.abc import Sequence
from pathlib import Path

from gatekeeper.errors import InputError
from gatekeeper.trust.approvals.decision_files import import_decision_file
from gatekeeper.trust.approvals.sign_offs import event_of, sign_offs_in
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.signing_key import signing_key
from gatekeeper.trust.ledger.chain import Ledger, append
from gatekeeper.trust.ledger.entries import Event, Kind
from gatekeeper.trust.ledger.wording import describe
from gatekeeper.trust.pdf.documents import SignedDocument
from gatekeeper.trust.verifying import verify

NOTHING_NEW = "It holds no decision that the ledger lacks."


def import_decisions(
    path: Path, trusted: Sequence[Path] = (), fingerprint: str | None = None
) -> list[str]:
    """Returns what was done, in words."""
    if not _is_dossier(path):
        return [*map(describe, import_decision_file(path, fingerprint))] or [NOTHING_NEW]
    if fingerprint is not None:
        raise InputError("--fingerprint is for the file that an approval page saves, not a PDF.")
    events = import_countersignatures(verify(path, trusted=trusted).document)
    uncounted = verify(path, trusted=trusted).tally.explanations()
    return [*([*map(describe, events)] or [NOTHING_NEW]), *uncounted]


def import_countersignatures(document: SignedDocument) -> list[Event]:
    """Enter the decisions that the ledger does not yet hold, rejections first."""
    home = Home.current()
    events = [event_of(document, each) for each in sign_offs_in(document) if each.answer]
    if not events:
        return []
    with home.locked():
        entries = Ledger.open(home).entries
        known = {e.signature for e in entries if e.approver or e.kind is Kind.REJECTION}
        new = [event for event in events if event.signature not in known]
        new.sort(key=lambda event: event.kind is not Kind.REJECTION)
        for event in new:
            append(home, signing_key(home), event)
    return new


def _is_dossier(path: Path) -> bool:
    if path.is_dir():
        return True
    with path.open("rb") as file:
        return file.read(5) == b"%PDF-"

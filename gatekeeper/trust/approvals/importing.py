"""Enter in the ledger what approvers send back, whichever way they signed."""

from collections.abc import Sequence
from pathlib import Path

from gatekeeper.errors import InputError
from gatekeeper.trust.approvals.countersigning import import_countersignatures
from gatekeeper.trust.approvals.decision_files import import_decision_file
from gatekeeper.trust.ledger.wording import describe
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


def _is_dossier(path: Path) -> bool:
    if path.is_dir():
        return True
    with path.open("rb") as file:
        return file.read(5) == b"%PDF-"

"""The ledger as an auditor wants it: listed, verified in full, and exported."""

import json
from collections.abc import Iterable
from pathlib import Path

from gatekeeper.data.io.folders import digests
from gatekeeper.errors import UntrustedError
from gatekeeper.model.record import REPORT, Record
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.trust_store import TrustStore
from gatekeeper.trust.keys.x509 import to_pem
from gatekeeper.trust.ledger.chain import FORMAT, Ledger
from gatekeeper.trust.ledger.releases import release_id
from gatekeeper.trust.pdf.documents import authenticate
from gatekeeper.trust.verifying import verify


def listing(ledger: Ledger) -> list[dict[str, object]]:
    """Each entry, with the head that it gave the ledger."""
    pairs = zip(ledger.rows, ledger.heads[1:], strict=True)
    return [json.loads(row.text) | {"sha256": head} for row, head in pairs]


def entry_numbered(ledger: Ledger, number: int) -> dict[str, object]:
    return listing(ledger)[ledger.entry(number).number - 1]


def verify_ledger(home: Home, documents: Iterable[Path] = ()) -> Ledger:
    """Documents kept elsewhere are witnesses: they catch a whole home that was rolled back."""
    ledger = Ledger.open(home)
    ledger.require_signatures()
    _require_sketches(ledger)
    entered = {entry.signature for entry in ledger.entries}
    for path in documents:
        document = authenticate(path, TrustStore.of(home), ledger)
        custody = document.record.custody if isinstance(document.record, Record) else None
        follows = custody is None or custody.ledger_head in ledger.heads
        if not (follows and document.custodian.digest in entered):
            raise UntrustedError(
                f"{path}: is not in this ledger. Entries were lost, or it was signed elsewhere."
            )
    return ledger


def _require_sketches(ledger: Ledger) -> None:
    named = {data.sketch for entry in ledger.entries for data in entry.real}
    named |= {release.sketch for entry in ledger.entries for release in entry.judged}
    if sketches := [*filter(None, named)]:
        from gatekeeper.trust.ledger.sketches import read_sketch  # loads pandas

        with ledger.sketches() as read:
            tables = [table for sketch in sketches for table in read_sketch(sketch, read).tables]
            for part in {part for table in tables for part in table.parts}:
                read(part)


def release_named(name: str) -> str:
    """The `release_id` for a dossier, a certificate or the release itself. Else it is one."""
    path = Path(name)
    if not path.exists():
        return name
    is_document = path.suffix.lower() == ".pdf" or (path / REPORT).exists()
    files = verify(path).document.record.files if is_document else digests(path)
    return release_id(files) or name


def export(ledger: Ledger) -> str:
    """All that it takes to verify the ledger without Gatekeeper."""
    document = {
        "format": FORMAT,
        "head": ledger.heads[-1],
        "certificates": {name: to_pem(signer) for name, signer in ledger.signers.items()},
        "entries": [{"text": row.text, "signature": row.signature} for row in ledger.rows],
    }
    return json.dumps(document, indent=2) + "\n"

"""What the ledger says of each event. Real data appears only as keyed digests."""

from datetime import date, datetime
from enum import StrEnum
from typing import Literal

from gatekeeper.model.record import Particulars, Record, Stored
from gatekeeper.model.verdict import Verdict
from gatekeeper.trust.clearance import Clearance
from gatekeeper.trust.ledger.releases import release_id


class Kind(StrEnum):
    SPLIT = "split"
    CHECK = "check"
    COMPARE = "compare"
    AUDIT = "audit"
    APPROVAL = "approval"
    REJECTION = "rejection"
    WAIVER = "waiver"
    CERTIFICATE = "certificate"
    WITHDRAWAL = "withdrawal"


class Event(Stored):
    kind: Kind
    name: str | None = None  # of the release
    releases: tuple[str, ...] = ()  # each by its `release_id`
    verdict: Verdict | None = None
    policy: str | None = None
    policy_sha256: str | None = None
    particulars: Particulars | None = None
    dossier: str | None = None  # the SHA-256 of its result.json
    signature: str | None = None  # the digest of the PDF as it was signed
    source: tuple[str, ...] = ()  # keyed digests: of the content, and of the file
    holdout: tuple[str, ...] = ()
    by: str | None = None
    role: str | None = None
    rule: str | None = None
    reason: str | None = None
    expires: date | None = None  # of a waiver


class Entry(Event):
    format: Literal[1]
    number: int
    time: datetime
    previous: str  # the SHA-256 of the entry before
    signer: str  # a certificate's fingerprint


def event_about(record: Record | Clearance, kind: Kind, **details: str | None) -> Event:
    release = release_id(record.files)
    return Event.model_validate(
        {
            "kind": kind,
            "name": record.release and record.release.name,
            "releases": [release] if release else [],
            "verdict": record.verdict,
            "policy": record.policy.name,
            "policy_sha256": record.policy.sha256,
            "particulars": record.particulars,
            **details,
        }
    )

"""What the ledger says of each event. Real data appears only as keyed digests and sketches."""

from datetime import date, datetime
from enum import StrEnum
from typing import Literal

from gatekeeper.model.guarantee import Guarantee
from gatekeeper.model.record import Particulars, Record, Stored
from gatekeeper.model.verdict import Verdict
from gatekeeper.trust.ledger.releases import release_id
from gatekeeper.trust.release_certificate import ReleaseCertificate


class Kind(StrEnum):
    SPLIT = "split"
    SYNTHESIS = "synthesis"  # a differentially private run
    CHECK = "check"
    COMPARE = "compare"
    AUDIT = "audit"
    REQUEST = "request"
    APPROVAL = "approval"
    REJECTION = "rejection"
    WAIVER = "waiver"
    CERTIFICATE = "certificate"
    WITHDRAWAL = "withdrawal"
    CORRECTION = "correction"


JUDGING = (Kind.CHECK, Kind.COMPARE, Kind.AUDIT)


class Slip(StrEnum):
    """What a correction undoes, in the entries before it."""

    FAILURE = "failure"  # the privacy failures and rejections of its `releases`
    REAL_DATA = "real data"  # that the data with the digests in `source` is real
    CLOCK = "clock"  # times in the future


class RealData(Stored):
    """A source or a holdout."""

    digests: tuple[str, ...]  # keyed: of the content, and of the file
    sketch: str | None = None  # its SHA-256; format 1 has none
    found_in: tuple[str, ...] = ()  # the earlier releases that hold its rows


class JudgedRelease(Stored):
    """A release, and how it compared with all that the ledger knew."""

    id: str  # its `release_id`
    digest: str  # keyed, of the content
    sketch: str | None = None
    same_as: tuple[str, ...] = ()  # the earlier releases of which it is a part, or the whole
    similar_to: tuple[str, ...] = ()  # those with which it only shares most rows
    holds: tuple[str, ...] = ()  # the sketches of real data whose rows it holds
    failed: tuple[str, ...] = ()  # the privacy rules that it failed
    waivable: bool = False  # whether the policy allowed a waiver of each of those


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
    approver: str | None = None  # the X.509 certificate, in PEM, of who approved or rejected
    signed: datetime | None = None  # by the approver's own clock
    decision_file: str | None = None  # as a browser signed it, so that an auditor can verify it
    real: tuple[RealData, ...] = ()  # the source, and then the holdout
    same_people: tuple[int, ...] = ()  # of a new source: the first entries of overlapping ones
    place: str | None = None  # the release's path, where a later check looks for it
    alongside: tuple[str, ...] = ()  # the earlier releases that a check attacked, or looked for
    judged: tuple[JudgedRelease, ...] = ()
    guarantee: Guarantee | None = None
    corrects: Slip | None = None


class Entry(Event):
    format: Literal[1, 2]
    number: int
    time: datetime
    previous: str  # the SHA-256 of the entry before
    signer: str  # a certificate's fingerprint

    @property
    def real_data(self) -> tuple[RealData, ...]:
        if self.format > 1:
            return self.real
        return tuple(RealData(digests=each) for each in (self.source, self.holdout) if each)


def event_about(record: Record | ReleaseCertificate, kind: Kind, **details: str | None) -> Event:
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

"""The part of `result.json` that every kind of dossier shares, and that `verify` relies on."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

from gatekeeper.model.verdict import Group, Outcome, Verdict

# The files of a dossier.
REPORT, RESULT, ATTESTATION = "report.pdf", "result.json", "attestation.dsse.json"


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class FileDigest(Stored):
    name: str  # without its path
    sha256: str
    bytes: int


class Particulars(Stored):
    """What is being released, as far as the custodian says."""

    source: str | None = None
    purpose: str | None = None
    recipient: str | None = None
    synthesizer: str | None = None
    reference: str | None = None
    expires: date | None = None


class ReleaseRecord(Stored):
    name: str
    files: tuple[FileDigest, ...]


class PolicyRecord(Stored):
    name: str
    sha256: str  # of `resolved`
    roles: tuple[str, ...] = ()  # whose approval it asks for
    loosened: tuple[str, ...] = ()  # against the policies that it extends, in plain words
    resolved: dict[str, object]


class RuleRecord(Stored):
    id: str
    group: Group
    outcome: Outcome
    title: str
    finding: str  # in plain words


class Custody(Stored):
    """What the signer's home adds to a result before it is signed."""

    signer: str  # the certificate's subject
    fingerprint: str
    source_digest: str  # keyed, since a plain hash lets someone confirm a guessed cell
    holdout_digest: str | None = None
    ledger_head: str
    approvers: dict[str, tuple[str, ...]] = {}  # for each role, the trusted certificates in PEM


class Record(Stored):
    format: Literal[1] = 1
    kind: Literal["check", "compare", "audit"] = "check"
    verdict: Verdict
    created: datetime
    seed: int
    release: ReleaseRecord | None = None  # only a check can clear a release
    particulars: Particulars = Particulars()
    policy: PolicyRecord
    rules: tuple[RuleRecord, ...] = ()
    versions: dict[str, str] = {}
    custody: Custody | None = None

    @property
    def files(self) -> tuple[FileDigest, ...]:
        return self.release.files if self.release else ()

    @property
    def roles(self) -> tuple[str, ...]:
        """Whose approval is asked for. A scoreboard clears nothing, so it asks for no one's."""
        return tuple(dict.fromkeys(self.policy.roles)) if self.release else ()


def as_json(record: Stored) -> bytes:
    """The exact bytes of `result.json`."""
    return record.model_dump_json(indent=2).encode() + b"\n"

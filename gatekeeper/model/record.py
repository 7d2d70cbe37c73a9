"""The part of `result.json` that every kind of dossier shares, and that `verify` relies on."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from gatekeeper.model.guarantee import Guarantee, PrivacySpent
from gatekeeper.model.verdict import Group, Outcome, Verdict

# The files of a dossier.
REPORT, RESULT, ATTESTATION = "report.pdf", "result.json", "attestation.dsse.json"


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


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
    # For the assessor's annex. They are left out when absent, as older records have them.
    setting: str | None = Field(default=None, exclude_if=lambda text: text is None)
    controls: str | None = Field(default=None, exclude_if=lambda text: text is None)
    legal_basis: str | None = Field(default=None, exclude_if=lambda text: text is None)


class ReleaseRecord(Stored):
    name: str
    files: tuple[FileDigest, ...]


class PolicyRecord(Stored):
    name: str
    sha256: str  # of `resolved`
    roles: tuple[str, ...] = ()  # whose approval it asks for
    loosened: tuple[str, ...] = ()  # against the policies that it extends, in plain words
    resolved: dict[str, Any]

    @property
    def rules(self) -> dict[str, dict[str, Any]]:
        return dict(self.resolved.get("rules", {}))


class RuleRecord(Stored):
    id: str
    group: Group
    outcome: Outcome
    title: str
    finding: str  # in plain words


class AnalysisRecord(Stored):
    """How one declared analysis came out. It holds no statistic, so recipients may see it."""

    name: str
    description: str  # such as "Cox model of status over futime, on age + male"
    outcome: Outcome  # not applicable where the policy has no rule on analyses
    differing: tuple[str, ...] = ()  # the terms whose answer is another in the release


class Objection(Stored):
    """What the ledger holds against a release. It fails the release under every policy.

    Only `earlier-releases` does not: it arises after signing, and asks for a new check.
    """

    id: Literal["known-real", "withdrawn", "rejected", "earlier-failure", "earlier-releases"]
    title: str
    finding: str  # with no number of the data and no typed reason, so a vendor may read it
    advice: str  # for the custodian


class PastEvent(Stored):
    """An earlier entry of the ledger about this release, or one with mostly the same rows."""

    entry: int
    time: datetime
    kind: str
    summary: str  # such as "Failed on privacy (copies) under 'standard'"
    adverse: bool  # a failure, rejection, withdrawal or correction, which a reader must see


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
    analyses: tuple[AnalysisRecord, ...] = ()
    history: tuple[PastEvent, ...] = ()  # oldest first
    objections: tuple[Objection, ...] = ()  # each is among the rules too
    alongside: tuple[ReleaseRecord, ...] = ()  # the earlier releases that were attacked with it
    missing_releases: int = 0  # earlier releases that could not be found
    guarantee: Guarantee | None = None  # of these very bytes
    privacy_spent: PrivacySpent | None = None  # on these people, over all runs
    versions: dict[str, str] = {}
    custody: Custody | None = None

    @property
    def files(self) -> tuple[FileDigest, ...]:
        return self.release.files if self.release else ()

    @property
    def roles(self) -> tuple[str, ...]:
        """Whose approval is asked for. A scoreboard clears nothing, so it asks for no one's."""
        return tuple(dict.fromkeys(self.policy.roles)) if self.release else ()

    def rules_on(self, files: Sequence[FileDigest]) -> Sequence[RuleRecord]:
        """What became of the rules for one of the releases that it judged."""
        return self.rules


def as_json(record: Stored) -> bytes:
    """The exact bytes of `result.json`."""
    return record.model_dump_json(indent=2).encode() + b"\n"

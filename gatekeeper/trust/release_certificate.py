"""What a release certificate says. Recipients get it, so it holds no statistic of the real data."""

from datetime import datetime
from typing import Literal

from gatekeeper.model.guarantee import Guarantee, PrivacySpent
from gatekeeper.model.record import AnalysisRecord, FileDigest, Particulars, ReleaseRecord, Stored
from gatekeeper.model.verdict import Verdict


class Approval(Stored):
    role: str
    name: str
    fingerprint: str
    time: datetime


class PolicyName(Stored):
    name: str
    sha256: str
    roles: tuple[str, ...]
    is_loosened: bool  # against the policies that it extends


class RuleWarning(Stored):
    id: str
    title: str
    breach: str  # what is wrong, with no number
    columns: tuple[str, ...] = ()


class ReleaseCertificate(Stored):
    format: Literal[1] = 1
    kind: Literal["certificate"] = "certificate"
    verdict: Literal[Verdict.PASS] = Verdict.PASS
    created: datetime
    checked: datetime
    release: ReleaseRecord
    particulars: Particulars
    policy: PolicyName
    waived: tuple[str, ...]  # the rules' ids
    warnings: tuple[RuleWarning, ...] | None = None  # Gatekeeper 0.1.0 did not state them
    analyses: tuple[AnalysisRecord, ...] = ()
    guarantee: Guarantee | None = None
    privacy_spent: PrivacySpent | None = None
    approvals: tuple[Approval, ...]  # without their reasons, which may quote the dossier
    dossier: str  # the SHA-256 of its result.json
    signer: str
    fingerprint: str

    @property
    def files(self) -> tuple[FileDigest, ...]:
        return self.release.files

    @property
    def roles(self) -> tuple[str, ...]:
        """No approval is outstanding."""
        return ()

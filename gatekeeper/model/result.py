"""Everything that one check found. It is exact, so it is for the custodian's eyes alone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from gatekeeper.model.measurement import Flagged, Measurement, Unavailable
from gatekeeper.model.record import Particulars
from gatekeeper.model.study import Study
from gatekeeper.model.verdict import Outcome, Verdict

if TYPE_CHECKING:
    from gatekeeper.exhibits import Exhibit
    from gatekeeper.plugin.kinds import Metric
    from gatekeeper.policy.decide import Decision
    from gatekeeper.policy.model import Policy


@dataclass(frozen=True, repr=False)
class Findings:
    measurements: tuple[Measurement | Unavailable, ...]
    exhibits: tuple[Exhibit, ...]
    flagged: tuple[Flagged, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    study: Study
    policy: Policy
    metrics: Sequence[Metric]
    findings: Findings
    decision: Decision
    created: datetime
    particulars: Particulars

    @property
    def verdict(self) -> Verdict:
        return self.decision.verdict

    @property
    def outcomes(self) -> Mapping[str, Outcome]:
        return self.decision.outcomes

    @property
    def measurements(self) -> Mapping[str, Measurement]:
        """By name. Where several tables have one, the worst."""
        made = [m for m in self.findings.measurements if isinstance(m, Measurement)]
        worst: dict[str, Measurement] = {}
        for new in made:
            pair = (worst.get(new.measure.name, new), new)
            worst[new.measure.name] = max(pair, key=lambda m: m.measure.badness(m.estimate))
        return worst

    def __repr__(self) -> str:
        return f"<Result: {self.verdict} under '{self.policy.name}'>"

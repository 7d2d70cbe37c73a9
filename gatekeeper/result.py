"""Everything that one check found. It is exact, so it is for the custodian's eyes alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from gatekeeper.measurement import Measurement
from gatekeeper.measuring import Findings
from gatekeeper.plugin.kinds import Metric
from gatekeeper.policy.decide import Decision
from gatekeeper.policy.model import Policy
from gatekeeper.record import Particulars
from gatekeeper.study import Study
from gatekeeper.verdict import Outcome, Verdict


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
        return {ruling.id: ruling.outcome for ruling in self.decision.rulings}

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

"""A policy, with everything that it extends folded in."""

import hashlib
import json
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from gatekeeper.model.record import PolicyRecord
from gatekeeper.model.verdict import Group, Outcome


class PolicySection(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Judge(StrEnum):
    """Most lenient first."""

    EVIDENCE = "evidence"  # breached only when the whole interval is beyond the bound
    ESTIMATE = "estimate"
    ASSURANCE = "assurance"  # passed only when the whole interval is within it


class Limits(PolicySection):
    below: float | None = None
    above: float | None = None
    against: Literal["zero", "reference"] = "zero"  # "reference": limits on the difference from it
    significant: bool = False  # beyond chance too, within the false-alarm budget

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if not (self.has_limit or self.significant):
            raise ValueError("give `below`, `above` or `significant = true`")
        if self.below is not None and self.above is not None and self.below > self.above:
            raise ValueError("`below` is greater than `above`, so every value would breach")
        return self

    @property
    def has_limit(self) -> bool:
        return self.below is not None or self.above is not None


class Unless(Limits):
    measure: str


class Bound(Limits):
    unless: Unless | None = None


# TOML has no null, so `false` takes an inherited bound away.
OptionalBound = Annotated[Bound | None, BeforeValidator(lambda v: None if v is False else v)]


class Rule(PolicySection):
    measure: str
    fail: OptionalBound = None
    inconclusive: OptionalBound = None
    warn: OptionalBound = None
    judge: Judge = Judge.ESTIMATE
    columns: tuple[str, ...] = ()
    weight: float = Field(1.0, gt=0)  # its share of the false-alarm budget
    waivable: bool | Literal["inconclusive"] = False  # "inconclusive": a failure is not
    why: str = ""

    @model_validator(mode="after")
    def _has_bound(self) -> Self:
        if not self.bounds:
            raise ValueError("a rule needs a `fail`, `inconclusive` or `warn` bound")
        return self

    @property
    def bounds(self) -> dict[Outcome, Bound]:
        """Gravest first."""
        outcomes = (Outcome.FAIL, Outcome.INCONCLUSIVE, Outcome.WARN)
        return {outcome: b for outcome in outcomes if (b := getattr(self, outcome.value))}

    @property
    def measures(self) -> list[str]:
        return [self.measure, *(b.unless.measure for b in self.bounds.values() if b.unless)]

    @property
    def waivable_outcomes(self) -> set[Outcome]:
        if self.waivable == "inconclusive":
            return {Outcome.INCONCLUSIVE}
        return {Outcome.FAIL, Outcome.INCONCLUSIVE} if self.waivable else set()

    @property
    def spends_budget(self) -> bool:
        return any(bound and bound.significant for bound in (self.fail, self.inconclusive))


class Approvals(PolicySection):
    roles: tuple[Annotated[str, Field(pattern=r"^\w[\w -]*$", max_length=60)], ...] = ()


class Policy(PolicySection):
    format: Literal[1] = 1
    name: str
    description: str = ""
    extends: str | None = None
    false_alarm_rate: float = Field(0.01, gt=0, lt=1)
    without_holdout: Literal["not-applicable", "inconclusive"] = "not-applicable"
    rules: dict[str, Rule] = {}
    also_measure: tuple[str, ...] = ()  # metrics that the dossier shows without a rule
    settings: dict[str, dict[str, Any]] = {}
    approvals: Approvals = Approvals()
    # The measures that `compare` and `audit` show for each group: the first that has a value.
    scoreboard: dict[Group, tuple[str, ...]] = {}
    loosened: tuple[str, ...] = ()  # worked out on loading

    @property
    def measures(self) -> set[str]:
        """Those that its rules read."""
        return {name for rule in self.rules.values() for name in rule.measures}

    def share(self, rule: Rule) -> float:
        """Of the false-alarm rate, so that more tests do not mean more false alarms."""
        spent = sum(other.weight for other in self.rules.values() if other.spends_budget)
        return rule.weight / spent if rule.spends_budget else 1

    def level(self, rule: Rule) -> float:
        return self.false_alarm_rate * self.share(rule)

    def levels(self, tables: int) -> dict[str, float]:
        tests = sorted((r for r in self.rules.values() if r.spends_budget), key=self.level)
        return {rule.measure: self.level(rule) / tables for rule in tests}

    def record(self) -> PolicyRecord:
        resolved = self.model_dump(mode="json", exclude_none=True)
        canonical = json.dumps(resolved, sort_keys=True, separators=(",", ":"))
        return PolicyRecord(
            name=self.name,
            sha256=hashlib.sha256(canonical.encode()).hexdigest(),
            roles=self.approvals.roles,
            loosened=self.loosened,
            resolved=resolved,
        )

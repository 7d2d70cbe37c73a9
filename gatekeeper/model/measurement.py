"""What metrics declare and return. Values here are exact: disclosure control comes later."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from gatekeeper.model.verdict import Group


class Unit(StrEnum):
    NUMBER = "number"
    SHARE = "share"  # shown as a percentage
    POINTS = "points"  # a gap between two shares, shown in percentage points
    PEOPLE = "people"
    COUNT = "count"  # of things that are not people
    P_VALUE = "p-value"
    PARAMETER = "parameter"  # chosen and not measured, such as ε, and so shown with every digit


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None = None  # a 95% interval
    high: float | None = None
    reference: float | None = None  # what unseen real data of the same size scores
    p_value: float | None = None  # how often an honest release looks at least this bad
    # What the value could disclose: it counts `people` among `out_of`. Set them whenever a count
    # of people can be worked out from it, so that a small one is suppressed.
    people: int | None = None
    out_of: int | None = None


@dataclass(frozen=True)
class Measure:
    """The declaration of one measurement. Its texts are for a reader who is no statistician."""

    name: str  # such as "ks.p_value"
    title: str
    meaning: str  # one sentence on what the number is
    group: Group
    better: Literal["lower", "higher"] | float  # a number is the ideal, with harm on both sides
    range: tuple[float, float] = (0.0, 1.0)
    unit: Unit = Unit.NUMBER
    breach: str = ""  # what it means when a rule on it is breached
    upheld: str = ""  # what it means when a rule on it passes; page one tells the first few
    advice: str = ""  # what the maker of the release can change
    term: str = ""  # what a statistician calls it, such as "discriminator AUC"
    impersonal: bool = False  # it says nothing of any real person, so it is shown without noise

    def badness(self, estimate: Estimate) -> float:
        if isinstance(self.better, str):
            return estimate.value if self.better == "lower" else -estimate.value
        return abs(estimate.value - self.better)

    def worst(self, estimates: Iterable[Estimate]) -> Estimate:
        return max(estimates, key=self.badness)

    def admits(self, estimate: Estimate) -> bool:
        """Whether every number is finite, and the value within the declared range."""
        others = (estimate.low, estimate.high, estimate.reference, estimate.p_value)
        finite = all(math.isfinite(n) for n in (estimate.value, *others) if n is not None)
        return finite and self.range[0] - 1e-9 <= estimate.value <= self.range[1] + 1e-9


@dataclass(frozen=True)
class Diagnosis:
    """What this release's problem looks like. Vendors read it, so it holds no number or value."""

    summary: str
    columns: tuple[str, ...] = ()
    advice: str = ""


@dataclass(frozen=True)
class Measurement:
    """Where there are parts in `by`, each is judged, and `estimate` is the worst of them."""

    measure: Measure
    estimate: Estimate
    by: Mapping[str, Estimate] = field(default_factory=dict)
    note: str = ""  # a caveat on the method, such as a sample's size; no real value or count
    diagnosis: Diagnosis | None = None  # shown only where a rule is breached
    table: str | None = None  # the engine fills it in for a table metric
    # `estimate` is the worst part, chosen and scored on different people so that noise does not
    # inflate it. A rule that names no columns then judges it in place of the parts.
    cross_fitted: bool = False

    @classmethod
    def of_parts(
        cls,
        measure: Measure,
        by: Mapping[str, Estimate],
        note: str = "",
        diagnosis: Diagnosis | None = None,
    ) -> "Measurement":
        return cls(measure, measure.worst(by.values()), by, note, diagnosis)


class Lack(StrEnum):
    """Why there is no value, which settles what becomes of a rule on it."""

    SUBJECT = "subject"  # nothing of the kind to measure: the rule is not applicable
    HOLDOUT = "holdout"  # none, or too small: the policy says
    EVIDENCE = "evidence"  # too few rows, or the metric broke: the rule is inconclusive


@dataclass(frozen=True)
class Unavailable:
    measure: Measure
    lack: Lack
    reason: str  # a sentence for page one
    table: str | None = None
    part: str | None = None  # where only some parts are lacking, what their names begin with


class UnmeasurableError(Exception):
    """Raised by a metric to make every measurement that it has not yet given unavailable."""

    def __init__(self, lack: Lack, reason: str) -> None:
        super().__init__(reason)
        self.lack = lack


@dataclass(frozen=True, repr=False)
class Flagged:
    """Pairs of rows, by `Table.frame` index, for the findings file and for nothing else."""

    measure: Measure
    real_rows: Sequence[int]
    release_rows: Sequence[int]
    source: Literal["real", "holdout"] = "real"
    table: str | None = None

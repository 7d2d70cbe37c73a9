"""The shape of `result.json`: a check's result after disclosure control, and all that is shown."""

from datetime import date
from typing import Literal

from pydantic import Field

from gatekeeper.data.schema import ColumnType, Role
from gatekeeper.model.measurement import Unit
from gatekeeper.model.record import Record, ReleaseRecord, RuleRecord, Stored
from gatekeeper.model.verdict import Group, Outcome
from gatekeeper.report.charts import AnyChart
from gatekeeper.report.figure import Count, Figure, Omitted


class TableMeasurement(Figure):
    """The value is the worst of any parts in `by`. Those come worst first, and suppressed last."""

    by: Omitted[dict[str, Figure]] = {}
    note: Omitted[str] = ""
    unavailable: Omitted[str] = Field(default="", description="Why there is no value.")


class ShownMeasurement(TableMeasurement):
    """For linked tables, the worst table's."""

    table: Omitted[str | None] = None
    tables: Omitted[dict[str, TableMeasurement]] = {}


class Definition(Stored):
    title: str
    term: Omitted[str] = Field(default="", description="Its standard name.")
    meaning: str
    group: Group
    unit: Unit
    better: Literal["lower", "higher"] | float
    range: tuple[float | None, float | None]


class Method(Stored):
    summary: str
    measures: tuple[str, ...]
    settings: Omitted[dict[str, object]] = {}


class Zone(Stored):
    """Values beyond these limits have this outcome, where the rule's other conditions hold."""

    outcome: Outcome
    below: Omitted[float | None] = None
    above: Omitted[float | None] = None


class ShownWaiver(Stored):
    reason: str
    expires: date
    signer: str


class ShownRule(RuleRecord):
    measure: Omitted[str | None] = None
    bounds: str = Field(description="The rule in words.")
    judge: Literal["estimate", "evidence", "assurance"] = "estimate"
    why: Omitted[str] = ""
    zones: Omitted[tuple[Zone, ...]] = ()
    figure: Omitted[Figure | None] = Field(
        default=None, description="The worst part that was judged."
    )
    place: Omitted[str] = Field(default="", description="That part's name.")
    remark: Omitted[str] = Field(
        default="", description="Why the figure and the outcome seem to disagree, where they do."
    )
    breach: Omitted[str] = Field(default="", description="What is wrong, with no number.")
    upheld: Omitted[str] = Field(default="", description="What its passing means, with no number.")
    diagnosis: Omitted[str] = ""
    breached: Omitted[tuple[str, ...]] = Field(
        default=(), description="The parts at fault, worst first."
    )
    columns: Omitted[tuple[str, ...]] = Field(default=(), description="The columns at fault.")
    advice: Omitted[str] = ""
    untested: Omitted[str] = Field(default="", description="Why it could not be judged.")
    waiver: Omitted[ShownWaiver | None] = None


class ShownColumn(Stored):
    type: ColumnType
    role: Omitted[Role | None] = None
    reading: Omitted[str] = ""
    released: bool


class Rows(Stored):
    real: Count
    synthetic: Count
    holdout: Count | None


class ShownTable(Stored):
    rows: Rows
    columns: dict[str, ShownColumn]

    @property
    def absent(self) -> list[str]:
        return [name for name, column in self.columns.items() if not column.released]

    @property
    def readings(self) -> dict[str, list[str]]:
        """The columns that were read in each way."""
        alike: dict[str, list[str]] = {}
        for name, column in self.columns.items():
            words = dict.fromkeys(filter(None, (column.type, column.role, column.reading)))
            alike.setdefault(", ".join(words), []).append(name)
        return alike


class ShownEvidence(Stored):
    """Null is "not known"."""

    earlier_attempts: int | None
    holdout_set_aside: bool | None
    holdout_in_earlier_source: bool = False


class Disclosed(Record):
    """The result of one check. It holds rounded real statistics, so it is internal."""

    release: ReleaseRecord
    rules: tuple[ShownRule, ...]
    protection: Omitted[Literal[1] | None] = Field(
        default=None, description="Absent where the figures are rounded, but have no noise."
    )
    tables: dict[str, ShownTable]
    lookups: Omitted[dict[str, int]] = Field(
        default={}, description="The rows of each released table that describes no one."
    )
    measurements: dict[str, ShownMeasurement]
    unexamined: tuple[str, ...]
    evidence: ShownEvidence
    resolved_schema: dict[str, object]
    definitions: dict[str, Definition]
    methods: dict[str, Method]
    charts: tuple[AnyChart, ...]

"""Choose what each figure follows from: a second run on protected tables, or else the first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

from gatekeeper.exhibits import Side
from gatekeeper.model.measurement import Measurement, Unavailable
from gatekeeper.model.result import Findings, Result
from gatekeeper.model.study import Study
from gatekeeper.model.verdict import Group, Verdict
from gatekeeper.plugin.kinds import Metric
from gatekeeper.plugin.measure import is_large, measure, measure_together
from gatekeeper.policy.model import Policy
from gatekeeper.report.charts import AnyChart
from gatekeeper.report.disclosure.exhibits import chart_of, withheld
from gatekeeper.report.disclosure.measurements import Controlled, control
from gatekeeper.report.disclosure.people import is_few
from gatekeeper.report.disclosure.source import Source
from gatekeeper.report.disclosure.tables import Protected, protect
from gatekeeper.report.figure import Count, Suppressed


def _describes_the_source(metric: Metric) -> bool:
    """A reader who holds the release can solve such a figure for the source. Privacy and structure
    are about the very rows that protection would change, so they only get noise."""
    groups = {each.group for each in metric.measures}
    return not metric.costly and groups <= {Group.FIDELITY, Group.UTILITY}


@dataclass(frozen=True, repr=False)
class SecondRun:
    protected: Protected
    findings: Findings

    @classmethod
    def of(cls, study: Study, metrics: Sequence[Metric]) -> Self:
        protected, again = protect(study), [*filter(_describes_the_source, metrics)]
        return cls(protected, measure(protected.study, again, "Protecting"))


def measure_to_show(
    study: Study, metrics: Sequence[Metric], policy: Policy
) -> tuple[Findings, SecondRun | None]:
    """No exact figure that would be neither judged nor shown. The second run is made beside the
    first, unless memory might not hold both."""
    exact = _run_exactly(metrics, policy)
    if is_large(*map(study.table, study.real.tables)):
        return measure(study, exact), None
    protected, again = protect(study), [*filter(_describes_the_source, metrics)]
    first, second = measure_together((study, exact), (protected.study, again))
    return first, SecondRun(protected, second)


def _run_exactly(metrics: Sequence[Metric], policy: Policy) -> list[Metric]:
    judged = policy.measures
    return [
        metric
        for metric in metrics
        if judged & {each.name for each in metric.measures} or not _describes_the_source(metric)
    ]


@dataclass(frozen=True, repr=False)
class ProtectedFindings:
    result: Result
    protected: Protected
    again: Findings
    _sources: dict[tuple[str | None, bool], Source] = field(default_factory=dict, init=False)

    def measurements(self) -> Iterator[Controlled | Unavailable]:
        """Where no rule's outcome tells, not even whether there is a value follows from the exact
        tables."""
        judged = {ruling.measure.name for ruling in self.result.decision.rulings}
        for name in (each.name for metric in self.result.metrics for each in metric.measures):
            first, second = (
                [each for each in findings.measurements if each.measure.name == name]
                for findings in (self.result.findings, self.again)
            )
            made = {m.table: m for m in second or first if isinstance(m, Measurement)}
            for each in second if second and name not in judged else first:
                source = self._source(each.table, protected=bool(second))
                yield (
                    control(each, made.get(each.table), source)
                    if isinstance(each, Measurement)
                    else each
                )

    def charts(self) -> Iterator[AnyChart]:
        """Call after `measurements`, so that a chart can repeat a measurement's figure."""
        passed = self.result.verdict is Verdict.PASS
        exact = _run_exactly(self.result.metrics, self.result.policy)
        for metric in self.result.metrics:
            first, second = (
                [exhibit for exhibit in findings.exhibits if exhibit.metric == metric.name]
                for findings in (self.result.findings, self.again)
            )
            ran_again = _describes_the_source(metric)
            for exhibit in second if ran_again else first:
                yield chart_of(exhibit, self._source(exhibit.table, ran_again), passed)
            if ran_again and metric in exact:
                drawn = {(exhibit.title, exhibit.table) for exhibit in second}
                yield from (withheld(e) for e in first if (e.title, e.table) not in drawn)

    def rows(self, name: str, side: Side) -> Count:
        study = self.protected.study
        dataset = {Side.REAL: study.source, Side.SYNTHETIC: study.release}.get(side, study.holdout)
        table = dataset.tables.get(name) if dataset else None
        if table is None or not len(table):
            return 0
        return Suppressed() if is_few(table.people) else self._source(None, True).rows(table, side)

    def _source(self, table: str | None, protected: bool) -> Source:
        study = self.result.study
        key = (table if table in study.real.tables else None, protected)
        return self._sources.setdefault(key, Source(study, key[0], self.protected.noise, protected))

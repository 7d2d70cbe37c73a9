"""Choose what each figure follows from: a second run on protected tables, or else the first."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from gatekeeper.exhibits import Side
from gatekeeper.model.measurement import Measurement, Unavailable
from gatekeeper.model.result import Findings, Result
from gatekeeper.model.verdict import Group, Verdict
from gatekeeper.plugin.kinds import Metric
from gatekeeper.plugin.measure import measure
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
class ProtectedFindings:
    result: Result
    protected: Protected
    metrics: list[Metric]  # those that ran again
    again: Findings
    _sources: dict[tuple[str | None, bool], Source] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, result: Result) -> "ProtectedFindings":
        protected = protect(result.study)
        metrics = [*filter(_describes_the_source, result.metrics)]
        return cls(result, protected, metrics, measure(protected.study, metrics, "Protecting"))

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
        for metric in self.result.metrics:
            first, second = (
                [exhibit for exhibit in findings.exhibits if exhibit.metric == metric.name]
                for findings in (self.result.findings, self.again)
            )
            ran_again = metric in self.metrics
            for exhibit in second if ran_again else first:
                yield chart_of(exhibit, self._source(exhibit.table, ran_again), passed)
            if ran_again:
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

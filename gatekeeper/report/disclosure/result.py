"""From an exact result to the one that may be shown."""

import math
import platform
from importlib.metadata import version

from gatekeeper.data.dataset import Dataset
from gatekeeper.model.measurement import Measure, Measurement, Unavailable
from gatekeeper.model.record import ReleaseRecord
from gatekeeper.model.result import Result
from gatekeeper.model.study import Study
from gatekeeper.model.verdict import Verdict
from gatekeeper.plugin.kinds import Metric
from gatekeeper.plugin.registry import installed
from gatekeeper.report.disclosed import (
    Definition,
    Disclosed,
    Method,
    Rows,
    ShownColumn,
    ShownEvidence,
    ShownMeasurement,
    ShownTable,
)
from gatekeeper.report.disclosure.exhibits import chart_of
from gatekeeper.report.disclosure.labels import holds_rare_label
from gatekeeper.report.disclosure.measurements import Controlled, across_tables, control
from gatekeeper.report.disclosure.people import is_few
from gatekeeper.report.disclosure.rules import Controls, shown_rule, unexamined_rule
from gatekeeper.report.disclosure.source import Source
from gatekeeper.report.figure import Count, Suppressed

_LIBRARIES = (
    "lightgbm",
    "numba",
    "numpy",
    "pandas",
    "pyarrow",
    "pyhanko",
    "scikit-learn",
    "scipy",
    "weasyprint",
)


def disclose(result: Result) -> Disclosed:
    """Everything but `custody`, which the signer adds."""
    study, findings = result.study, result.findings
    sources = {table: Source(study, table) for table in (None, *study.real.tables)}
    controls = {
        (m.measure.name, m.table): control(m, sources.get(m.table, sources[None]))
        for m in findings.measurements
        if isinstance(m, Measurement)
    }
    measures = {measure.name: measure for metric in result.metrics for measure in metric.measures}
    has_holdout = study.holdout is not None
    rules = tuple(shown_rule(r, controls, measures, has_holdout) for r in result.decision.rulings)
    unexamined = tuple(_unexamined(part, study) for part in result.decision.unexamined)
    passed = result.verdict is Verdict.PASS
    charts = (chart_of(e, sources.get(e.table, sources[None]), passed) for e in findings.exhibits)
    return Disclosed(
        verdict=result.verdict,
        created=result.created,
        seed=study.seed,
        release=ReleaseRecord(name=study.release.name, files=tuple(study.release.files)),
        particulars=result.particulars,
        policy=result.policy.record(),
        rules=(*rules, unexamined_rule(unexamined)) if unexamined else rules,
        versions=library_versions(),
        tables={name: _table(study, name) for name in study.source.tables},
        measurements=_measurements(result, controls, sources[None].is_linked),
        unexamined=unexamined,
        evidence=ShownEvidence.model_validate(study.evidence, from_attributes=True),
        resolved_schema=study.source.schema.model_dump(mode="json", exclude_defaults=True),
        definitions={name: definition_of(measure) for name, measure in measures.items()},
        methods={metric.name: _method(metric) for metric in result.metrics},
        charts=tuple(filter(None, charts)),
    )


def library_versions() -> dict[str, str]:
    """Of each plugin, and of the libraries that a measurement or the document depends on."""
    libraries = {name: version(name) for name in _LIBRARIES}
    return {**installed().versions, "python": platform.python_version(), **libraries}


def _unexamined(part: str, study: Study) -> str:
    """Of "the column 'x'", only the name came from the release."""
    kind, _, name = part.partition("'")
    return (
        f"{kind}that is named after a rare label" if holds_rare_label(name, study.source) else part
    )


def _measurements(result: Result, controls: Controls, linked: bool) -> dict[str, ShownMeasurement]:
    by_name: dict[str, list[Controlled | Unavailable]] = {}
    for m in result.findings.measurements:
        table = m if isinstance(m, Unavailable) else controls[m.measure.name, m.table]
        by_name.setdefault(m.measure.name, []).append(table)
    return {name: across_tables(each, linked) for name, each in by_name.items()}


def _table(study: Study, name: str) -> ShownTable:
    release = study.release.tables.get(name)
    released = {} if release is None else release.columns
    columns = {
        c.name: ShownColumn(type=c.type, role=c.role, reading=c.reading, released=n in released)
        for n, c in study.source.tables[name].columns.items()
    }
    rows = Rows(
        real=_rows(study.source, name),
        synthetic=_rows(study.release, name),
        holdout=_rows(study.holdout, name) if study.holdout else None,
    )
    return ShownTable(rows=rows, columns=columns)


def _rows(dataset: Dataset, name: str) -> Count:
    table = dataset.tables.get(name)
    return 0 if table is None else Suppressed() if is_few(table.people) else len(table)


def definition_of(measure: Measure) -> Definition:
    low, high = (end if math.isfinite(end) else None for end in measure.range)
    return Definition(
        title=measure.title,
        meaning=measure.meaning,
        group=measure.group,
        unit=measure.unit,
        better=measure.better,
        range=(low, high),
    )


def _method(metric: Metric) -> Method:
    measures = tuple(measure.name for measure in metric.measures)
    settings = metric.model_dump(mode="json")
    return Method(summary=metric.summary(), measures=measures, settings=settings)

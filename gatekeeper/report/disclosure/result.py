"""From an exact result to the one that may be shown."""

import math
import platform
from collections.abc import Iterable
from importlib.metadata import version

from gatekeeper.exhibits import Side
from gatekeeper.model.measurement import Measure, Unavailable
from gatekeeper.model.record import ReleaseRecord
from gatekeeper.model.result import Result
from gatekeeper.model.study import Study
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
from gatekeeper.report.disclosure.analyses import analysis_records
from gatekeeper.report.disclosure.findings import ProtectedFindings, SecondRun
from gatekeeper.report.disclosure.labels import holds_rare_label
from gatekeeper.report.disclosure.measurements import Controlled, across_tables
from gatekeeper.report.disclosure.rules import objection_rule, shown_rule, unexamined_rule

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


def disclose(result: Result, second: SecondRun | None = None) -> Disclosed:
    """Everything but `custody`, which the signer adds."""
    study, decision = result.study, result.decision
    second = second or SecondRun.of(study, result.metrics)
    findings = ProtectedFindings(result, second.protected, second.findings)
    shown = [*findings.measurements()]
    controls = {
        (c.exact.measure.name, c.exact.table): c for c in shown if isinstance(c, Controlled)
    }
    measures = {measure.name: measure for metric in result.metrics for measure in metric.measures}
    unexamined = tuple(_unexamined(part, study) for part in decision.unexamined)
    rules = (
        *map(objection_rule, decision.objections),
        *(shown_rule(ruling, controls, measures, study) for ruling in decision.rulings),
        *([unexamined_rule(unexamined)] if unexamined else []),
    )
    return Disclosed(
        verdict=result.verdict,
        created=result.created,
        seed=study.seed,
        release=ReleaseRecord(name=study.release.name, files=tuple(study.release.files)),
        particulars=result.particulars,
        policy=result.policy.record(),
        rules=rules,
        analyses=analysis_records(result),
        versions=library_versions(),
        protection=1,
        tables={name: _table(findings, name) for name in study.source.tables},
        lookups={name: len(lookup) for name, lookup in study.release.lookups.items()},
        measurements=_measurements(shown, len(study.source.tables) > 1),
        unexamined=unexamined,
        evidence=ShownEvidence.model_validate(study.evidence, from_attributes=True),
        resolved_schema=study.source.schema.model_dump(mode="json", exclude_defaults=True),
        definitions={name: definition_of(measure) for name, measure in measures.items()},
        methods={metric.name: _method(metric) for metric in result.metrics},
        charts=tuple(findings.charts()),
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


def _measurements(
    shown: Iterable[Controlled | Unavailable], linked: bool
) -> dict[str, ShownMeasurement]:
    by_name: dict[str, list[Controlled | Unavailable]] = {}
    for each in shown:
        measure = each.measure if isinstance(each, Unavailable) else each.exact.measure
        by_name.setdefault(measure.name, []).append(each)
    return {name: across_tables(each, linked) for name, each in by_name.items()}


def _table(findings: ProtectedFindings, name: str) -> ShownTable:
    study = findings.result.study
    release = study.release.tables.get(name)
    released = {} if release is None else release.columns
    columns = {
        c.name: ShownColumn(type=c.type, role=c.role, reading=c.reading, released=n in released)
        for n, c in study.source.tables[name].columns.items()
    }
    rows = Rows(
        real=findings.rows(name, Side.REAL),
        synthetic=findings.rows(name, Side.SYNTHETIC),
        holdout=findings.rows(name, Side.HOLDOUT) if study.holdout else None,
    )
    return ShownTable(rows=rows, columns=columns)


def definition_of(measure: Measure) -> Definition:
    low, high = (end if math.isfinite(end) else None for end in measure.range)
    return Definition(
        title=measure.title,
        term=measure.term,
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

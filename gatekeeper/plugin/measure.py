"""Run metrics on a study. Whatever goes wrong in one leaves a gap, never a value."""

import gc
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from threadpoolctl import threadpool_limits

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.table import Table
from gatekeeper.errors import GatekeeperError, PluginError
from gatekeeper.exhibits import Exhibit
from gatekeeper.model.measurement import Flagged, Lack, Measurement, Unavailable, UnmeasurableError
from gatekeeper.model.result import Findings
from gatekeeper.model.study import Study, TableStudy
from gatekeeper.model.verdict import Group
from gatekeeper.plugin.kinds import DatasetMetric, Finding, Metric, TableMetric
from gatekeeper.system.progress import Advance, step
from gatekeeper.workers import in_threads

DEBUG = "GATEKEEPER_DEBUG"
LARGE = 500_000  # rows of source and release, from which memory counts for more than time


@dataclass(frozen=True, eq=False)
class Run:
    metric: Metric
    table: str | None
    start: Callable[[], Iterable[Finding]]


def measure(study: Study, metrics: Sequence[Metric], title: str = "Measuring") -> Findings:
    runs = _runs(study, metrics)
    with step(title, len(runs)) as advance:
        return _findings(runs, _completed(_stages(study, runs), advance))


def measure_together(*jobs: tuple[Study, Sequence[Metric]]) -> list[Findings]:
    """Quicker than one after the other, but memory holds all their work at once."""
    each = [_runs(study, metrics) for study, metrics in jobs]
    with step("Measuring", sum(map(len, each))) as advance:
        done = _completed([[*chain(*each)]], advance)
    return [_findings(runs, done) for runs in each]


def is_large(*studies: TableStudy) -> bool:
    return sum(len(each.real) + len(each.release) for each in studies) > LARGE


def _runs(study: Study, metrics: Sequence[Metric]) -> list[Run]:
    return [run for metric in metrics for run in runs_of(metric, study)]


def _completed(stages: Iterable[list[Run]], advance: Advance) -> dict[Run, list[Finding]]:
    done: dict[Run, list[Finding]] = {}
    # Sums that BLAS splits over threads differ in their last digits with the number of cores.
    with threadpool_limits(1):
        for stage in stages:
            runs = sorted(stage, key=_is_long, reverse=True)  # so that the cores end together
            for run, findings in zip(runs, in_threads(_complete, runs, spare=1), strict=True):
                done[run] = findings
                advance()
    return done


def _is_long(run: Run) -> bool:
    return run.metric.costly or any(each.group is Group.PRIVACY for each in run.metric.measures)


def _findings(runs: Sequence[Run], done: Mapping[Run, list[Finding]]) -> Findings:
    found = [finding for run in runs for finding in done[run]]
    return Findings(
        tuple(f for f in found if isinstance(f, Measurement | Unavailable)),
        tuple(f for f in found if isinstance(f, Exhibit)),
        tuple(f for f in found if isinstance(f, Flagged)),
    )


def runs_of(metric: Metric, study: Study) -> list[Run]:
    if isinstance(metric, DatasetMetric):
        return [Run(metric, None, partial(metric.measure, study))]
    assert isinstance(metric, TableMetric)
    return [Run(metric, n, partial(metric.measure, study.table(n))) for n in study.real.tables]


def _stages(study: Study, runs: Sequence[Run]) -> Iterator[list[Run]]:
    """Large linked tables take turns, and so do their metrics, so that memory holds only one
    search at a time however many cores there are."""
    tables = [study.table(name) for name in study.real.tables]
    large = {t.real.name: t for t in tables if tables[1:] and is_large(t)}
    for name, table in large.items():
        yield from ([run] for run in runs if run.table == name)
        for metric in (run.metric for run in runs if isinstance(run.metric, DatasetMetric)):
            with suppress(Exception):  # it will happen again in `measure`, which reports it
                metric.prepare(study, name)
        _forget(table.real, table.release, table.holdout)
    yield [run for run in runs if run.table not in large]
    if large:
        _forget(study.real, study.release, study.holdout)


def _forget(*owners: Table | Dataset | None) -> None:
    for owner in owners:
        if owner is not None:
            owner.memo.clear()
    gc.collect()  # shared work often refers to its owner


def _complete(run: Run) -> list[Finding]:
    """The metric's findings, with a gap for each declared measure that it did not give."""
    found, lack, reason = _attempt(run)
    given = {f.measure for f in found if isinstance(f, Measurement | Unavailable)}
    found += [Unavailable(m, lack, reason) for m in run.metric.measures if m not in given]
    found = [replace(f, metric=run.metric.name) if isinstance(f, Exhibit) else f for f in found]
    return [replace(finding, table=finding.table or run.table) for finding in found]


def _attempt(run: Run) -> tuple[list[Finding], Lack, str]:
    found: list[Finding] = []
    try:
        for finding in run.start():
            found.append(_vetted(finding, run.metric))
    except UnmeasurableError as cause:
        return found, cause.lack, str(cause)
    except GatekeeperError as cause:
        return [], Lack.EVIDENCE, str(cause)
    except (Exception, SystemExit) as cause:
        if os.environ.get(DEBUG):
            raise
        # Only the type is kept: a library's message may quote a real cell.
        return [], Lack.EVIDENCE, f"The metric '{run.metric.name}' raised {type(cause).__name__}."
    return found, Lack.EVIDENCE, f"The metric '{run.metric.name}' gave no value."


def _vetted(finding: Finding, metric: Metric) -> Finding:
    if isinstance(finding, Exhibit):
        if not any(isinstance(finding, kind) for kind in Exhibit.kinds()):
            raise PluginError(
                f"The metric '{metric.name}' gave the exhibit {type(finding).__name__}, which the "
                "report cannot draw. Use one from gatekeeper.exhibits."
            )
        return finding
    if finding.measure not in metric.measures:
        raise TypeError(f"'{metric.name}' does not declare '{finding.measure.name}'")
    if isinstance(finding, Measurement):
        estimates = (finding.estimate, *finding.by.values())
        if not all(map(finding.measure.admits, estimates)):
            reason = f"The metric '{metric.name}' gave NaN or a value out of range."
            return Unavailable(finding.measure, Lack.EVIDENCE, reason, finding.table)
    return finding

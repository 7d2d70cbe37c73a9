"""Whether a signed result follows from the tables, when they are measured again."""

from collections.abc import Iterator, Mapping

from gatekeeper.model.measurement import Measurement
from gatekeeper.model.result import Result
from gatekeeper.report.disclosed import Disclosed, Rows, TableMeasurement
from gatekeeper.report.disclosure.estimates import rounded_figure
from gatekeeper.report.figure import Figure

ROWS = "the numbers of rows"


def differences(signed: Disclosed, again: Disclosed, exact: Result) -> list[str]:
    """The names of what differs. `again` is `exact` after disclosure control.

    The noise follows from the tables alone, so it is the same in any home.
    """
    before, after = _outcomes(signed), _outcomes(again)
    differing = [name for name, outcome in before.items() if after.get(name) != outcome]
    if signed.protection is None:
        return [*differing, *_differing_without_noise(signed, exact)]
    if _rows(signed) != _rows(again):
        differing.append(ROWS)
    for name, measurement in signed.measurements.items():
        now = again.measurements.get(name)
        if now is None or dict(_numbers(now.model_dump())) != dict(
            _numbers(measurement.model_dump())
        ):
            differing.append(name)
    return differing


def _outcomes(result: Disclosed) -> dict[str, str]:
    rules = {f"the rule '{rule.id}'": rule.outcome for rule in result.rules}
    return {"the verdict": result.verdict, **rules}


def _rows(result: Disclosed) -> dict[str, Rows]:
    return {name: table.rows for name, table in result.tables.items()}


def _numbers(fields: Mapping[str, object], *path: str) -> Iterator[tuple[tuple[str, ...], float]]:
    """Wording may change between releases of Gatekeeper, so only numbers are compared."""
    for name, value in fields.items():
        if isinstance(value, Mapping):
            yield from _numbers(value, *path, name)
        elif isinstance(value, int | float):
            yield (*path, name), value


def _differing_without_noise(signed: Disclosed, exact: Result) -> Iterator[str]:
    """The first dossiers held exact figures, rounded to four digits."""
    study = exact.study
    sides = {"real": study.source, "synthetic": study.release, "holdout": study.holdout}
    if any(
        isinstance(rows := getattr(table.rows, side), int)
        and rows != (len(dataset.tables.get(name, ())) if dataset else 0)
        for name, table in signed.tables.items()
        for side, dataset in sides.items()
    ):
        yield ROWS
    made = [each for each in exact.findings.measurements if isinstance(each, Measurement)]
    for name, then in signed.measurements.items():
        tables = [each for each in made if each.measure.name == name]
        shown = [each for each in (then, *then.tables.values()) if not each.unavailable]
        if not all(any(_agrees(each, table) for table in tables) for each in shown):
            yield name


def _agrees(then: TableMeasurement, now: Measurement) -> bool:
    unit = now.measure.unit
    pairs = [
        (then, now.estimate),
        *((figure, now.by.get(part)) for part, figure in then.by.items()),
    ]
    return all(
        estimate is not None
        and _plain(figure).items() <= _plain(rounded_figure(estimate, unit)).items()
        for figure, estimate in pairs
        if _plain(figure)
    )


def _plain(figure: Figure) -> dict[tuple[str, ...], float]:
    return dict(_numbers(figure.model_dump(include={*Figure.model_fields})))

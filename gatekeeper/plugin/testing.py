"""The contract that every plugin keeps, as checks for its author's own tests.

Each check raises `ContractError`, with what was broken, or returns nothing.
"""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.load import read_study
from gatekeeper.data.schema import ForeignKey, Prediction, Schema, TableSchema
from gatekeeper.exhibits import Exhibit
from gatekeeper.model.measurement import Measurement, Unavailable, UnmeasurableError
from gatekeeper.model.study import Study, seeded
from gatekeeper.plugin.kinds import (
    ColumnModel,
    Finding,
    Metric,
    Plugin,
    PrivateSynthesizer,
    Synthesizer,
)
from gatekeeper.plugin.measure import runs_of

# One real person has it, so no text may repeat it.
RARE_LABEL = "zyxwardia"
_LINKS = Schema(
    tables={
        "people": TableSchema(key="id"),
        "visits": TableSchema(parent=ForeignKey(table="people", column="id"), order="day"),
    }
)


class ContractError(AssertionError):
    pass


def check_metric(metric: Metric) -> None:
    """It declares its measures, and on ordinary and awkward tables it gives each of them once,
    within its range, the same every time, without changing the data or quoting a real label."""
    _check_described(metric)
    _require(bool(metric.measures), "it declares no measure")
    for measure in metric.measures:
        dotted = re.fullmatch(r"\w+\.\w+", measure.name)
        _require(bool(dotted), f"'{measure.name}' is not named like 'topic.quantity'")
        _require(bool(measure.title and measure.meaning), f"'{measure.name}' is not described")
    for case, study in _studies().items():
        before = _contents(study.real), _contents(study.release)
        first = _checked_findings(metric, study, case)
        after = _contents(study.real), _contents(study.release)
        _require(before == after, f"{case}: it changes the data")
        if case == "ordinary":
            again = _checked_findings(metric, _ordinary(), case)
            _require(first == again, "it gives other values on a second run with the same seed")


def check_synthesizer(synthesizer: Synthesizer) -> None:
    """It makes the people asked for, with every modelled column, and one seed gives one release.

    For a private one, the opposite: no seed may repeat its noise.
    """
    _check_described(synthesizer)
    real = _studies()["linked" if synthesizer.linked else "ordinary"].real
    before = _contents(real)
    first, again, other = (synthesizer.synthesize(real, 90, seeded(seed)) for seed in (0, 0, 1))
    _require(_contents(real) == before, "it changes the real data")
    _require(first.root.people == 90, "it makes another number of people than it was asked for")
    for name, table in real.tables.items():
        _require(name in first.tables, f"it leaves out the table '{name}'")
        absent = set(table.features) - set(first.tables[name].columns)
        _require(not absent, f"it leaves out the columns {sorted(absent)}")
    if isinstance(synthesizer, PrivateSynthesizer):
        stated = synthesizer.guarantee(real.root)
        _require(
            stated.epsilon <= synthesizer.epsilon, "it spends more than the ε that it is given"
        )
        _require(_contents(first) != _contents(again), "a seed repeats its noise")
    else:
        _require(_contents(first) == _contents(again), "one seed gives two releases")
    _require(_contents(first) != _contents(other), "two seeds give one release")


def check_column_model(model: ColumnModel, column: str) -> None:
    """It draws a value for each row, the same for one seed.

    `column` is one that it is meant for: "weight" (a number), "ward" (a label) or "day" (the
    order of a person's visits).
    """
    _check_described(model)
    study = _studies()["linked"]
    name = "visits" if column == "day" else "people"
    real = study.real.tables[name]
    made = study.release.tables[name].select(set(real.features) - {column})
    first, again = (model.draw(real, column, made, seeded(0)) for _ in range(2))
    _require(first.shape == (len(made),), "it does not give one value for each row")
    _require(not np.isinf(first).any(), "it gives an infinite value")
    _require(np.array_equal(first, again, equal_nan=True), "one seed gives two columns")
    if real.columns[column].is_categorical:
        known = np.isin(first, np.arange(len(real.columns[column].labels))) | np.isnan(first)
        _require(bool(known.all()), "it gives a number that stands for no label")


def _require(kept: bool, breach: str) -> None:
    if not kept:
        raise ContractError(breach)


def _check_described(plugin: Plugin) -> None:
    _require(bool(getattr(plugin, "name", "")), "it has no name")
    _require(bool(plugin.summary()), "it has no docstring, which the dossier shows as the method")


def _checked_findings(metric: Metric, study: Study, case: str) -> list[Finding]:
    values: list[Finding] = []
    for run in runs_of(metric, study):
        found: list[Finding] = []
        stopped = ""
        try:
            for finding in run.start():
                found.append(finding)
        except UnmeasurableError as cause:
            stopped = str(cause)
        given = [f for f in found if isinstance(f, Measurement | Unavailable)]
        names, declared = {f.measure.name for f in given}, {m.name for m in metric.measures}
        _require(names <= declared, f"{case}: it gives {sorted(names - declared)} undeclared")
        _require(bool(stopped) or names == declared, f"{case}: it omits {sorted(declared - names)}")
        for measurement in (f for f in given if isinstance(f, Measurement)):
            _check_estimates(measurement, case)
        texts = " ".join([stopped, *(text for finding in found for text in _texts(finding))])
        _require(RARE_LABEL not in texts.casefold(), f"{case}: it quotes a real label")
        values += given
    return values


def _check_estimates(measurement: Measurement, case: str) -> None:
    where = f"{case}: '{measurement.measure.name}'"
    for estimate in (measurement.estimate, *measurement.by.values()):
        _require(measurement.measure.admits(estimate), f"{where} is NaN or out of its range")
        if estimate.low is not None and estimate.high is not None:
            _require(estimate.low <= estimate.high, f"{where} has its interval upside down")
        _require(0 <= (estimate.p_value or 0) <= 1, f"{where} has a p-value beyond 0 to 1")


def _texts(finding: Finding) -> Iterator[str]:
    if isinstance(finding, Measurement):
        yield from (finding.note, repr(finding.diagnosis))
        yield from (part for part, estimate in finding.by.items() if estimate.out_of is None)
    elif isinstance(finding, Unavailable):
        yield finding.reason
    elif isinstance(finding, Exhibit):
        yield from (finding.title, finding.how_to_read)


def _contents(dataset: Dataset) -> list[bytes]:
    tables = dataset.tables.values()
    return [table.values(name).tobytes() for table in tables for name in table.columns]


def _people(count: int, seed: int) -> pd.DataFrame:
    rng = seeded(seed)
    age = rng.integers(20, 90, count)
    return pd.DataFrame(
        {
            "age": age,
            "weight": np.where(rng.random(count) < 0.1, np.nan, rng.normal(75, 12, count).round(1)),
            "BP [mmHg]": (100 + age / 2 + rng.normal(0, 10, count)).round(),
            "ward": [RARE_LABEL, *rng.choice(["east", "west", "north"], count - 1)],
            "died": rng.random(count) < age / 150,
        }
    )


def _linked(count: int, seed: int) -> dict[str, pd.DataFrame]:
    rng = seeded(seed, "visits")
    people = _people(count, seed).assign(id=np.arange(count) + 10_000 * seed)
    visits = pd.DataFrame({"id": np.repeat(people["id"].to_numpy(), rng.integers(1, 7, count))})
    visits["day"] = pd.Series(rng.integers(1, 90, len(visits))).groupby(visits["id"]).cumsum()
    visits["cost"] = rng.gamma(2, 50, len(visits)).round(2)
    return {"people": people, "visits": visits}


def _ordinary() -> Study:
    schema = Schema(prediction=Prediction(target="died"))
    real, release, holdout = (_people(400, seed) for seed in (1, 2, 3))
    return Study.of(*read_study(real, release, holdout, schema=schema))


@cache
def _studies() -> dict[str, Study]:
    real, release = _people(200, 1), _people(150, 2)
    dull = {"constant": 1, "blank": np.nan}
    pairs = {
        "a copy": (real, real),
        "only numbers": (real[["age", "weight"]], release[["age", "weight"]]),
        "one column of labels": (real[["ward"]], release[["ward"]].replace("east", "new")),
        "constant and blank columns": (real.assign(**dull), release.assign(**dull)),
        "a release of blanks": (real, release.assign(weight=np.nan, ward=None)),
        "three rows": (real[:3], release[:3]),
    }
    return {
        "ordinary": _ordinary(),
        "linked": Study.of(*read_study(_linked(150, 1), _linked(120, 2), schema=_LINKS)),
        **{case: Study.of(*read_study(*pair)) for case, pair in pairs.items()},
    }

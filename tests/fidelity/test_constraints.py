import numpy as np
import pytest

from gatekeeper_plugins.structure.constraints import Constraints
from tests.fidelity.cohorts import cohort, measured, visits

REAL, FRESH = cohort(1000, 1), cohort(500, 2)


def violations(real, release, **schema):
    return measured(Constraints(), real, release, **schema)["constraints.violations"]


def test_fresh_people_break_nothing():
    rule = {"when": "age > 70", "then": "ward == 'east'"}
    assert violations(REAL, FRESH, constraints=[rule]).estimate.value == 0


def test_a_constraint_is_counted_beside_the_real_share():
    rule = {"when": "age > 60", "then": "ward == 'east'"}
    found = violations(REAL, FRESH.assign(ward="west"), constraints=[rule])
    assert found.estimate.value == pytest.approx((FRESH["age"] > 60).mean())
    assert found.estimate.reference == pytest.approx(REAL.eval("age > 60 & ward != 'east'").mean())
    assert found.diagnosis.columns == ("age", "ward")


def test_a_blank_breaks_no_constraint():
    release = FRESH.assign(age=np.nan)
    assert violations(REAL, release, constraints=[{"then": "age >= 18"}]).estimate.value == 0


def test_a_derived_column_must_follow_its_formula():
    real, release = (
        f.assign(bmi=f.eval("weight / (height / 100) ** 2").round(1)) for f in (REAL, FRESH)
    )
    release.loc[:49, "bmi"] += 3
    found = violations(real, release, derived={"bmi": "weight / (height / 100) ** 2"})
    assert found.by["formula of bmi"].value == pytest.approx(0.1)
    assert found.estimate.reference == 0


def test_fractions_and_words_in_a_column_of_whole_numbers():
    release = FRESH.astype({"age": object})
    release.loc[:19, "age"], release.loc[20:24, "age"] = 40.5, "old"
    found = violations(REAL, release)
    assert found.by["type of age"].value == pytest.approx(25 / 500)
    assert found.estimate.people == 25


def test_a_constraint_on_a_column_that_is_not_released_is_left_out():
    release = FRESH.drop(columns="age")
    assert violations(REAL, release, constraints=[{"then": "age < 0"}]).estimate.value == 0


def test_rows_without_a_parent():
    def linked(seed):
        rows = visits(50, seed)
        return {"people": rows[["patient", "age"]][::8], "visits": rows[["patient", "weight"]]}

    real, release = linked(1), linked(2)
    release["people"] = release["people"][5:]
    parent = {"table": "people", "column": "patient"}
    tables = {"people": {"key": "patient"}, "visits": {"parent": parent}}
    assert violations(real, release, tables=tables).by["link to people"].value == pytest.approx(0.1)

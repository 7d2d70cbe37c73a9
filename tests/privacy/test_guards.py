import numpy as np
import pandas as pd
import pytest

from benchmarks.leaks import disguises
from benchmarks.leaks.tables import patients
from gatekeeper.model.measurement import Lack, Unavailable


def stopped_by(result):
    assert result.verdict == "inconclusive"
    return {rule for rule, outcome in result.outcomes.items() if outcome == "inconclusive"}


def test_a_table_of_crowds_is_inconclusive_unless_plainly_copied(check, parts):
    few = ["sex", "housing", "ward"]
    assert stopped_by(check(parts.source[few], parts.unseen[few])) == {"power"}
    assert check(parts.source[few], parts.source[few]).verdict == "fail"


@pytest.mark.parametrize("rows", [3, 20])
def test_too_few_people_is_inconclusive(check, parts, rows):
    assert "power" in stopped_by(check(parts.source[:rows], parts.unseen[:rows]))


@pytest.mark.parametrize("disguise", [lambda rows, rng: rows, disguises.noisy])
def test_a_holdout_that_overlaps_the_source_is_refused(check, parts, rng, disguise):
    holdout = pd.concat([parts.holdout, disguise(parts.source, rng)[:60]])
    assert "holdout-overlap" in stopped_by(check(parts.source, parts.unseen, holdout=holdout))


def test_the_source_as_its_own_holdout_hides_no_leak(check, parts):
    release = pd.concat([parts.unseen, parts.source[:100]])
    assert check(parts.source, release, holdout=parts.source).outcomes["copies"] == "fail"


def test_a_holdout_of_other_people_fakes_no_leak(check, parts):
    result = check(parts.source, parts.unseen[:500], holdout=parts.unseen[500:].query("age > 60"))
    assert stopped_by(result) == {"holdout-population"}
    assert "age" in result.measurements["holdout.shift"].diagnosis.columns


@pytest.mark.parametrize(
    ("clinics", "stopped"), [((0, 200), False), ((0, 50), True), ((200, 250), True)]
)
def test_a_holdout_of_other_clinics_fakes_no_leak(check, rng, clinics, stopped):
    def seen_at(people, first, last):
        clinic = [f"clinic {number}" for number in rng.integers(first, last, people)]
        return patients(rng, people).assign(clinic=sorted(clinic))

    result = check(seen_at(2000, 0, 200), seen_at(2000, 0, 200), holdout=seen_at(500, *clinics))
    if stopped:
        assert stopped_by(result) == {"holdout-population"}
        assert result.measurements["holdout.shift"].diagnosis.columns == ("clinic",)
    else:
        assert result.verdict == "pass"


def test_one_person_with_many_rows_is_no_other_population(check, rng):
    def visits(first, most):
        rows = patients(rng, 100).assign(id=np.arange(first, first + 100))
        return rows.loc[np.repeat(rows.index, [most, *[3] * 99])]

    result = check(visits(1000, 900), visits(2000, 3), holdout=visits(3000, 3))
    assert result.outcomes["holdout-population"] == "pass"


def test_a_small_holdout_is_not_used_for_membership(check, parts):
    result = check(parts.source, parts.unseen, holdout=parts.holdout[:100])
    assert (result.verdict, result.outcomes["membership"]) == ("pass", "not-applicable")


def test_labels_that_cannot_be_matched_stop_a_pass(check, parts, rng):
    scrambled = parts.unseen.ward + rng.integers(0, 50, 1000).astype(str)
    assert "labels" in stopped_by(check(parts.source, parts.unseen.assign(ward=scrambled)))


def test_one_new_label_does_not(check, parts):
    release = parts.unseen.assign(ward=parts.unseen.ward.mask(parts.unseen.age > 60, "elderly"))
    assert check(parts.source, release).verdict == "pass"


AWKWARD = {
    "constant": lambda rows, rng: rows.assign(age=1, sex="a"),
    "all constant": lambda rows, rng: rows[["age", "sex"]].assign(age=1, sex="a"),
    "blank": lambda rows, rng: rows.assign(age=np.nan, sex=None),
    "one number": lambda rows, rng: rows[["weight"]],
    "one label": lambda rows, rng: rows[["ward"]],
    "huge": lambda rows, rng: rows.assign(age=rows.age * 1e300, height=-rows.height * 1e-300),
    "wide": lambda rows, rng: pd.DataFrame(rng.normal(size=(35, 60))).add_prefix("x"),
}


@pytest.mark.parametrize("change", AWKWARD.values(), ids=AWKWARD)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_awkward_tables_are_measured_and_not_failed(check, parts, rng, change):
    source, release, holdout = (change(rows, rng) for rows in vars(parts).values())
    result = check(source, release, holdout=holdout)
    gaps = [m for m in result.findings.measurements if isinstance(m, Unavailable)]
    assert [gap.measure.name for gap in gaps if gap.lack is Lack.EVIDENCE] == ["guarantee.epsilon"]
    assert result.verdict != "fail"

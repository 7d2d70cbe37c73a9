"""A few people with many events each, whose rows are far from independent."""

import numpy as np
import pandas as pd
import pytest

import gatekeeper
from gatekeeper.data.load import read_study
from gatekeeper.model.study import Study
from gatekeeper_plugins.privacy.copies.matching import matches
from gatekeeper_plugins.privacy.copies.pool import pool_of
from gatekeeper_plugins.privacy.copies.versions import undone


def visits(seed, people=14, a_day=1):
    """Each has a doctor of their own, and 60 events."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(people) + 100 * seed, 60)
    days = np.repeat(rng.integers(0, 20_000, len(who) // a_day), a_day)
    start = pd.Timestamp("1970-01-01") + pd.to_timedelta(days, "D")
    return pd.DataFrame(
        {
            "patient_id": who,
            "start": start,
            "end": start + pd.Timedelta(days=1),
            "doctor": [f"d{person}" for person in who],
            "test": [f"t{code}" for code in rng.zipf(1.6, len(who)) % 200],
        }
    )


def study(real, release):
    return Study.of(*read_study(real, release)).table("table")


def outcome(real, release):
    return gatekeeper.check(real, release, policy="privacy").verdict


@pytest.mark.parametrize(("a_day", "copied"), [(1, 1), (20, 5)])
def test_other_people_do_not_fail_and_copies_do(a_day, copied):
    real, other = visits(1, a_day=a_day), visits(2, a_day=a_day)
    assert outcome(real, other) == "inconclusive"
    copy = real[: 60 * copied].assign(patient_id=lambda t: t["patient_id"] + 200)
    assert outcome(real, pd.concat([other, copy])) == "fail"


def test_a_persons_own_doctor_is_not_taken_for_a_real_persons_in_disguise():
    assert "doctor" not in undone(study(visits(1), visits(2))).altered


def test_strangers_match_no_more_closely_than_real_people_with_many_events_a_day():
    tables = (visits(seed, 40, a_day=20).drop(columns="doctor") for seed in (1, 2))
    both = study(*(table.drop_duplicates() for table in tables))
    pool = pool_of(both)
    real, strangers = (
        np.mean(side.neighbours.scores[:, 0]) for side in (pool, matches(pool, both.release))
    )
    assert strangers == pytest.approx(real, abs=0.3)


def test_a_code_and_its_description_count_once():
    plain = visits(1).drop(columns="doctor")
    described = plain.assign(kind=plain["test"] + "x", panel=plain["test"] + "y")
    once, thrice = (pool_of(study(real, real)).self_similarity for real in (plain, described))
    np.testing.assert_allclose(thrice, once, rtol=1e-5)


def test_one_equal_row_does_not_decide_among_a_few_people_but_several_do():
    real, other = (pd.DataFrame(np.random.default_rng(n).normal(size=(14, 6))) for n in (1, 2))
    real, other = (table.add_prefix("x").round(2) for table in (real, other))
    assert outcome(real, pd.concat([other, real[:1]])) == "inconclusive"
    assert outcome(real, pd.concat([other, real[:3]])) == "fail"

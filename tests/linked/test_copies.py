import pickle

import numpy as np
import pandas as pd
import pytest

import gatekeeper
from benchmarks.histories import CASES, leaked
from gatekeeper.workers import executor
from tests.linked.clinics import checked, clinic, long_table, stopped, with_labs

REAL, OTHER = clinic(400, 1), clinic(400, 2)


def rng():
    return np.random.default_rng(0)


def copied(result):
    return result.measurements["histories.copied"]


@pytest.mark.parametrize("seed", range(2, 8))
def test_other_people_pass(seed):
    result = checked(REAL, clinic(400, seed))
    assert result.verdict == "pass"
    assert copied(result).estimate.value == 0


@pytest.mark.parametrize("case", ["reparented", "shifted", "thinned", "dates-only"])
def test_a_disguised_history_is_found(case):
    result = checked(REAL, CASES[case](REAL, OTHER, 0.1, rng()))
    assert "history-copies" in stopped(result)


def test_a_history_with_every_date_moved_apart_is_found():
    release = leaked(REAL, OTHER, 0.1, rng(), shift=400, jitter=3, drop=1 / 3, noise=0.02)
    assert "history-copies" in stopped(checked(REAL, release))


def test_values_under_fresh_dates_are_found_and_named():
    visits = REAL["visits"].assign(day=lambda t: t.groupby("id").cumcount() * 31)
    diagnosis = copied(checked(REAL, REAL | {"visits": visits})).diagnosis
    assert diagnosis.columns == ("weight", "stage")


def test_dates_under_fresh_values_are_named():
    visits = REAL["visits"].assign(weight=lambda t: rng().permutation(t["weight"]))
    assert copied(checked(REAL, REAL | {"visits": visits})).diagnosis.columns == ("day",)


def test_one_whole_history_is_enough_and_its_rows_are_flagged():
    victim, host = REAL["visits"]["id"].value_counts().idxmax(), OTHER["patients"]["id"][7]
    history = REAL["visits"][REAL["visits"]["id"] == victim].assign(id=host)
    visits = pd.concat([OTHER["visits"][OTHER["visits"]["id"] != host], history])
    (pairs,) = checked(REAL, OTHER | {"visits": visits}).findings.flagged
    assert (pairs.table, pairs.real_rows, pairs.release_rows) == (
        "patients",
        [victim % 10_000],
        [7],
    )


def test_the_order_of_the_rows_changes_nothing():
    release = CASES["thinned"](REAL, OTHER, 0.05, rng())
    shuffled = release | {"visits": release["visits"].sample(frac=1, random_state=0)}
    assert copied(checked(REAL, shuffled)).estimate == copied(checked(REAL, release)).estimate


def test_histories_entered_twice_do_not_hide_copies():
    twins = {n: t[t["id"] < 10_020].assign(id=lambda t: t["id"] + 500) for n, t in REAL.items()}
    real = {name: pd.concat([REAL[name], twins[name]]) for name in REAL}
    assert "history-copies" in stopped(checked(real, leaked(REAL, OTHER, 0.02, rng())))
    assert "history-copies" not in stopped(checked(real, OTHER))


def test_couples_who_visit_together_do_not_hide_copies():
    spouses = {n: t[t["id"] < 10_080].assign(id=lambda t: t["id"] + 500) for n, t in REAL.items()}
    spouses["visits"]["weight"] = rng().permutation(spouses["visits"]["weight"])
    real = {name: pd.concat([REAL[name], spouses[name]]) for name in REAL}
    assert checked(real, OTHER).verdict == "pass"
    assert "history-copies" in stopped(checked(real, leaked(REAL, OTHER, 0.05, rng())))


def test_a_stretch_from_the_middle_of_a_long_history_is_found():
    def monitored(seed):
        draw = np.random.default_rng(seed)
        person = np.repeat(np.arange(40), 500)
        pulse = draw.normal(70, 10, 40)[person] + draw.normal(0, 5, len(person))
        minute = np.tile(np.arange(500) * 15, 40)
        return pd.DataFrame({"id": person + 100 * seed, "time": minute, "pulse": pulse.round(1)})

    real, release = monitored(1), monitored(2)
    assert "history-copies" not in stopped(checked(real, release))
    for start in range(0, 2500, 500):
        release.loc[start + 50 : start + 109, "pulse"] = real["pulse"][start + 360 :][
            :60
        ].to_numpy()
    assert copied(checked(real, release)).estimate.value == 5


def test_one_long_table_is_searched_whatever_the_persons_own_columns():
    real, release = long_table(REAL), CASES["thinned"](REAL, OTHER, 0.1, rng())
    assert checked(real, long_table(OTHER)).verdict == "pass"
    assert "history-copies" in stopped(checked(real, long_table(release)))


def test_grandchildren_are_searched_on_their_parents_days():
    real, other = with_labs(REAL, 1), with_labs(OTHER, 2)
    assert checked(real, other).verdict == "pass"
    disguised = real["visits"].assign(day=lambda t: t.groupby("id").cumcount() * 31, weight=70.5)
    assert "history-copies" in stopped(checked(real, real | {"visits": disguised}))


def test_children_without_an_order_are_searched():
    def undated(tables):
        return tables | {"visits": tables["visits"].drop(columns="day")}

    assert checked(undated(REAL), undated(OTHER)).verdict == "pass"
    release = undated(leaked(REAL, OTHER, 0.1, rng()))
    assert "history-copies" in stopped(checked(undated(REAL), release))


def test_a_copy_of_the_holdout_is_found():
    holdout = clinic(400, 3)
    result = checked(REAL, leaked(holdout, OTHER, 0.1, rng()), holdout)
    assert "history-copies" in stopped(result)
    assert {pairs.source for pairs in result.findings.flagged} >= {"holdout"}


def test_membership_is_given_away_by_copies_and_not_by_other_people():
    holdout = clinic(400, 3)
    assert checked(REAL, OTHER, holdout).outcomes["history-membership"] == "pass"
    release = CASES["thinned"](REAL, OTHER, 0.5, rng())
    assert checked(REAL, release, holdout).outcomes["history-membership"] == "fail"


@pytest.mark.parametrize("people", [5, 12])
def test_too_few_histories_are_inconclusive(people):
    def short(tables):
        return tables | {"visits": tables["visits"].groupby("id").head(2)}

    result = checked(short(clinic(people, 1)), short(clinic(people, 2)))
    assert result.outcomes["history-power"] == "inconclusive"


def test_histories_that_single_nobody_out_need_no_power():
    def bland(tables):
        visits = tables["visits"].groupby("id").head(2)[["id", "day", "stage"]]
        return tables | {"visits": visits.assign(day=visits.groupby("id").cumcount())}

    result = checked(bland(REAL), bland(OTHER), bland(clinic(400, 3)))
    assert result.outcomes["history-power"] == "not-applicable"
    assert result.verdict == "pass"


def three_categories(seed):
    draw = np.random.default_rng(seed)
    labels = {name: draw.choice(list("abc"), 600) for name in ("ward", "diet", "stage")}
    return pd.DataFrame({"id": np.arange(600) + 10_000 * seed, **labels})


def with_bland_visits(patients):
    visits = patients[["id"]].merge(pd.DataFrame({"visit": [1, 2]}), how="cross")
    kinds = np.random.default_rng(patients["id"][0]).choice(["phone", "clinic"], len(visits))
    return {"patients": patients, "visits": visits.assign(kind=kinds)}


@pytest.mark.parametrize("tables", [lambda patients: patients, with_bland_visits])
def test_bland_visits_lend_no_power_to_a_table_that_lacks_it(tables):
    real, release = three_categories(1), three_categories(2)
    release.iloc[:60, 1:] = real.iloc[:60, 1:]
    result = gatekeeper.check(tables(real), tables(release), policy="privacy")
    assert (result.verdict, result.outcomes["power"]) == ("inconclusive", "inconclusive")


def test_telling_histories_do_lend_it():
    result = gatekeeper.check(REAL, OTHER, policy="privacy")
    assert (result.verdict, result.outcomes["history-power"]) == ("pass", "pass")


def test_one_whole_history_decides_among_long_ones_that_are_partly_alike():
    def on_protocol(seed):
        """Some people follow one of a few courses of treatment for part of the time."""
        draw, courses = np.random.default_rng(seed), np.random.default_rng(0).random((40, 100))
        doses = draw.random((60, 100))
        for own, length in zip(doses, draw.geometric(0.05, 60).clip(max=60), strict=True):
            own[:length] = courses[draw.integers(40), :length]
        person = np.repeat(np.arange(60), 100) + 100 * seed
        return pd.DataFrame(
            {"id": person, "day": np.tile(np.arange(100), 60), "dose": doses.ravel()}
        )

    real, release = on_protocol(1), on_protocol(2)
    assert "history-copies" not in stopped(checked(real, release))
    release.loc[:99, "dose"] = real["dose"][:100]
    assert copied(checked(real, release)).estimate.value == 1


def test_the_search_gives_the_same_result_where_its_blocks_travel():
    labels = []

    def elsewhere(work, common, blocks):
        labels.append(work.__module__.rpartition(".")[2])
        work, common, blocks = pickle.loads(pickle.dumps((work, common, blocks)))
        return (work(common, block) for block in blocks)

    release = CASES["thinned"](REAL, OTHER, 0.1, rng())
    token = executor.set(elsewhere)
    try:
        remote = copied(checked(REAL, release)).estimate
    finally:
        executor.reset(token)
    assert {"candidates", "search"} <= set(labels)
    assert remote == copied(checked(REAL, release)).estimate

import numpy as np
import pandas as pd
import pytest

from benchmarks.histories import dealt
from gatekeeper.data.load import read_real
from gatekeeper.exhibits import Bars, Side, Timelines
from gatekeeper_plugins.fidelity.histories.summaries import burstiness
from gatekeeper_plugins.longitudinal.shapes import Shape, shapes, traits
from tests.linked.clinics import checked, clinic, long_table, stopped, with_labs

REAL, OTHER = clinic(400, 1), clinic(400, 2)


def rng():
    return np.random.default_rng(0)


def with_visits(visits):
    return OTHER | {"visits": visits}


def test_no_rule_applies_to_a_plain_table():
    result = checked(REAL["patients"], OTHER["patients"])
    assert {r for r, o in result.outcomes.items() if o != "not-applicable"} == {"constraints"}


def test_long_form_and_a_persons_own_columns_are_recognised():
    assert shapes(read_real(with_labs(REAL, 1))) == (
        Shape("visits", ("weight", "stage"), None),
        Shape("labs", ("value",), "test"),
    )
    assert traits(read_real(long_table(REAL))) == ("age", "sex")


def test_visits_dealt_at_random_fail():
    failed = stopped(checked(REAL, dealt(REAL, OTHER, 0, rng())))
    assert failed >= {"lag-correlation", "transitions", "event-gaps", "whole-people"}


def test_whole_histories_under_the_wrong_parents_fail():
    patients = OTHER["patients"].assign(id=lambda t: rng().permutation(t["id"]))
    result = checked(REAL, OTHER | {"patients": patients})
    assert "parent-child" in stopped(result)
    assert "age" in result.measurements["parents.association_lost"].diagnosis.columns


def test_too_few_children_fail():
    assert "children" in stopped(checked(REAL, with_visits(OTHER["visits"].groupby("id").head(3))))


def test_clockwork_visits_fail():
    visits = OTHER["visits"].assign(day=lambda t: 160 * (1 + t.groupby("id").cumcount()))
    assert stopped(checked(REAL, with_visits(visits))) >= {"burstiness", "event-gaps"}


def test_burstiness_is_that_of_goh_and_barabasi():
    owner, gaps = np.array([0, 0, 0, 1, 1, 1, 1, 2]), np.array([7, 7, 7, 1, 1, 3, 3, 5.0])
    np.testing.assert_allclose(burstiness(owner, gaps, 3), [-1, -1 / 3, np.nan])


def test_the_lag_correlation_is_spearmans():
    def spearman(visits):
        rank = visits["weight"].rank()
        return rank.corr(rank.groupby(visits["id"]).shift())

    visits = REAL["visits"].assign(weight=lambda t: rng().permutation(t["weight"]))
    measured = checked(REAL, REAL | {"visits": visits}).measurements["sequences.lag_correlation"]
    assert measured.by["weight"].value == pytest.approx(
        spearman(REAL["visits"]) - spearman(visits), abs=0.01
    )


def test_one_orphan_fails_where_the_source_has_none():
    visits = pd.concat([OTHER["visits"], OTHER["visits"][:1].assign(id=999_999)])
    assert stopped(checked(REAL, with_visits(visits))) == {"orphans"}


def test_orphans_are_allowed_as_far_as_the_source_has_them():
    def losing(tables, count):
        return tables | {"patients": tables["patients"][count:]}

    assert checked(losing(REAL, 12), losing(OTHER, 16)).outcomes["orphans"] == "pass"
    assert checked(losing(REAL, 12), losing(OTHER, 80)).outcomes["orphans"] == "fail"


def test_a_repeated_key_fails():
    patients = pd.concat([OTHER["patients"], OTHER["patients"][:1].assign(age=33)])
    assert stopped(checked(REAL, OTHER | {"patients": patients})) == {"keys"}


def test_children_that_hold_nothing_but_a_key_are_counted():
    real, release = (tables | {"visits": tables["visits"][["id"]]} for tables in (REAL, OTHER))
    assert checked(real, release).outcomes["children"] == "pass"


def test_a_release_without_children_fails():
    assert "children" in stopped(checked(REAL, with_visits(OTHER["visits"][:1])))


def test_the_bars_give_counts_means_and_totals_by_group():
    exhibits = checked(REAL, clinic(200, 2)).findings.exhibits
    bars = {e.axis: e.bars["sex: f"] for e in exhibits if isinstance(e, Bars)}
    women, made = (long_table(tables).query("sex == 'f'") for tables in (REAL, clinic(200, 2)))
    assert bars["Number of rows"][Side.REAL].value == pytest.approx(len(women))
    assert bars["Number of rows"][Side.SYNTHETIC].value == pytest.approx(2 * len(made))
    assert bars["Mean weight"][Side.REAL].value == pytest.approx(women["weight"].mean())
    assert bars["Total weight"][Side.REAL].value == pytest.approx(women["weight"].sum())
    assert bars["Total weight"][Side.REAL].out_of == women["id"].nunique()


def test_timelines_are_of_synthetic_people():
    (drawn,) = (e for e in checked(REAL, OTHER).findings.exhibits if isinstance(e, Timelines))
    made = {tuple(days - days.min()) for _, days in OTHER["visits"].groupby("id")["day"]}
    assert len(drawn.people) == 8
    assert {tuple(times) for times in drawn.people} <= made

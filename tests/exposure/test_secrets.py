"""Releases that copy no row, and still give away some people's values."""

import numpy as np
import pandas as pd
import pytest

import gatekeeper
from gatekeeper.data.schema import Schema
from gatekeeper.model.measurement import Lack
from gatekeeper_plugins.privacy.attributes import Extremes, Inference, Reconstruction, UniquePeople

KEY = ["age", "ward", "job"]
ROLES = {name: {"role": "quasi-identifier"} for name in KEY} | {"illness": {"role": "sensitive"}}


@pytest.fixture
def patients(people):
    def draw(seed, count=1500):
        rng = np.random.default_rng([seed, 1])
        return people(count, seed).assign(
            age=rng.binomial(60, 0.5, count) + 20,
            illness=rng.choice(list("uvwxy"), count),
            smokes=rng.integers(2, size=count),
        )

    return draw


def with_unique_people(real, fresh):
    unique = real[~real.duplicated(KEY, keep=False)].reset_index(drop=True)
    release = fresh.copy()
    release.loc[unique.index, [*KEY, "illness"]] = unique[[*KEY, "illness"]]
    return release[
        ~release.duplicated(KEY) | ~release.set_index(KEY).index.isin(unique.set_index(KEY).index)
    ]


def with_marginals(real, fresh):
    """`smokes` from a least-squares fit to all its tables by two other columns."""
    both = pd.concat([real, fresh]).drop(columns="smokes")
    for name in ("age", "weight", "pressure", "income"):
        both[name] = pd.qcut(both[name], 10, duplicates="drop")
    codes = np.array([pd.factorize(both[name])[0] for name in both])
    alike = sum(column[:, None] == column[: len(real)] for column in codes)
    shared_cells = alike * (alike - 1) / 2
    weights = np.linalg.solve(shared_cells[: len(real)] + np.eye(len(real)), real["smokes"] - 0.5)
    return fresh.assign(smokes=(shared_cells[len(real) :] @ weights > 0).astype(int))


def failed(real, release, holdout, columns):
    schema = Schema.model_validate({"columns": columns})
    result = gatekeeper.check(real, release, holdout=holdout, policy="privacy", schema=schema)
    return {rule for rule, outcome in result.outcomes.items() if outcome == "fail"}


@pytest.mark.parametrize("columns", [ROLES, {}], ids=["roles", "no roles"])
def test_unique_people_who_keep_their_secret_fail(columns, patients):
    real, fresh, holdout = map(patients, range(3))
    assert "unique-people" in failed(real, with_unique_people(real, fresh), holdout, columns)
    assert not failed(real, fresh, holdout, columns)


def test_the_search_names_the_key_and_the_secret_whatever_they_are_called(measured, patients):
    real, fresh, holdout = map(patients, range(3))
    names = {"age": "a", "job": "b"}
    tables = (t.rename(columns=names) for t in (real, with_unique_people(real, fresh), holdout))
    (found,) = measured(UniquePeople(), *tables).values()
    assert found.estimate.value > 0.7
    assert set(found.diagnosis.columns) == {"a", "b", "ward", "illness"}


def test_a_secret_taken_from_the_one_real_person_with_that_key_is_found(measured, patients):
    real, fresh, holdout = map(patients, range(3))
    unique = real[~real.duplicated(KEY, keep=False)]
    told = fresh[KEY].merge(unique, how="left")["illness"].fillna(fresh["illness"])
    (found,) = measured(
        UniquePeople(), real, fresh.assign(illness=told), holdout, columns=ROLES
    ).values()
    assert found.estimate.value > 0.9
    assert found.estimate.p_value < 1e-9


def test_real_keys_with_fresh_secrets_tell_no_secret(measured, patients):
    real, fresh, holdout = map(patients, range(3))
    release = fresh.assign(**real[KEY])
    (found,) = measured(UniquePeople(), real, release, holdout, columns=ROLES).values()
    assert found.estimate.low == 0
    assert found.estimate.p_value > 0.01


def test_the_worst_placed_group_shows_where_the_average_does_not(measured, patients):
    real, fresh, holdout = map(patients, range(3))
    release = pd.concat([fresh[fresh["job"] != "a"], real[real["job"] == "a"]])
    found = measured(Inference(), real, release, holdout, columns=ROLES)
    worst = found["inference.worst_group"]
    assert found["inference.risk"].estimate.value < 0.2
    assert (worst.estimate.value, worst.diagnosis.columns) == (1, ("job", "illness"))
    assert worst.estimate.p_value < 1e-9


@pytest.mark.parametrize("columns", [{"smokes": {"role": "sensitive"}}, {}])
def test_a_secret_whose_marginals_are_kept_fails(columns, patients):
    real, holdout = patients(0, 700), patients(2, 700)
    release = with_marginals(real, patients(1, 2000))
    assert "reconstruction" in failed(real, release, holdout, columns)


def test_without_a_holdout_the_source_stands_in_as_control(patients):
    real, fresh = patients(0, 3000), patients(1, 3000)
    unique = real[~real.duplicated(KEY, keep=False)]
    told = fresh[KEY].merge(unique, how="left")["illness"].fillna(fresh["illness"])
    assert "unique-people" in failed(real, fresh.assign(illness=told), None, ROLES)
    assert "reconstruction" in failed(real[:700], with_marginals(real[:700], fresh[:700]), None, {})


@pytest.mark.parametrize("attack", [UniquePeople(), Reconstruction()])
def test_a_release_of_the_likeliest_values_is_no_leak_without_a_holdout(attack, measured, patients):
    real, fresh = patients(0, 3000), patients(1, 3000)
    usual = [table["ward"].map({"east": "u", "west": "v"}).fillna("w") for table in (real, fresh)]
    real["illness"] = usual[0].where(real["smokes"] == 1, real["illness"])
    (found,) = measured(attack, real, fresh.assign(illness=usual[1]), columns=ROLES).values()
    assert found.lack is Lack.HOLDOUT


def test_what_holds_for_everyone_is_no_reconstruction(measured, patients):
    def ruled(seed, count):
        table = patients(seed, count)
        return table.assign(smokes=(table["ward"] == "east") ^ (table["weight"] > 75))

    (found,) = measured(Reconstruction(), ruled(0, 700), ruled(1, 7000), ruled(2, 700)).values()
    assert found.estimate.low == 0
    assert found.estimate.p_value > 0.01


@pytest.mark.parametrize("seed", [86, 142])
def test_a_control_that_guesses_worse_than_chance_is_no_reconstruction(seed):
    rng = np.random.default_rng(seed)
    real, others = (pd.DataFrame(rng.integers(30, size=(300, 8))).add_prefix("x") for _ in "ab")
    assert gatekeeper.check(real, others, policy="privacy").outcomes["reconstruction"] != "fail"


def test_a_release_clipped_to_the_real_range_is_warned(people):
    real, fresh = people(500, 0), people(500, 1)
    spread = fresh[["weight", "income"]] * 2 - fresh[["weight", "income"]].mean()
    clipped = spread.clip(real[spread.columns].min(), real[spread.columns].max(), axis=1)
    result = gatekeeper.check(real, fresh.assign(**clipped), policy="privacy")
    assert result.outcomes["lone-extremes"] == "warn"
    (rows,) = (f for f in result.findings.flagged if f.measure.name == "replay.extremes")
    assert real["income"].idxmax() in rows.real_rows


@pytest.mark.parametrize("times", [1, 20])
def test_unseen_people_reach_a_coarse_extreme_by_chance(times, measured):
    def counts(seed, rows):
        rng = np.random.default_rng(seed)
        return pd.DataFrame({f"n{mean}": rng.poisson(mean, rows) for mean in range(2, 40)})

    for seed in range(3):
        (found,) = measured(Extremes(), counts(seed, 300), counts(9, 300 * times)).values()
        assert found.estimate.p_value > 0.05


def test_an_extreme_that_two_people_share_is_no_ones_own(measured, people):
    real = people(200, 0)[["weight", "ward"]]
    (found,) = measured(Extremes(), pd.concat([real, real]), real).values()
    assert found.lack is Lack.SUBJECT

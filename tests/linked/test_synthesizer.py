import tracemalloc

import numpy as np
import pandas as pd
import pytest

import gatekeeper
from gatekeeper.data.load import read_real
from gatekeeper.errors import InputError
from gatekeeper.workflows.demo.appointments import SCHEMA, simulate_appointments
from gatekeeper_plugins.synthesizers.linked.clusters import ward_clusters
from tests.linked.clinics import checked, clinic, long_table, stopped, synthesized, with_labs

REAL = clinic(600, 1)


def test_the_papers_simulation_passes_standard(tmp_path):
    (schema := tmp_path / "schema.toml").write_text(SCHEMA)
    real = simulate_appointments(1000, 0)
    release = synthesized(real, schema=schema)
    assert gatekeeper.check(real, release, schema=schema).verdict == "pass"


def test_values_follow_the_parent_and_the_previous_visit():
    rows = long_table(synthesized(REAL))
    assert rows["weight"].corr(rows["age"]) > 0.6
    residue = rows["weight"] - rows["age"] / 2
    assert residue.corr(residue.groupby(rows["id"]).shift()) > 0.75


def test_no_donors_id_dates_or_count_is_copied():
    heavy = pd.DataFrame(
        {"id": 10_000, "day": np.arange(3000, 3090), "weight": 80, "stage": "mild"}
    )
    real = REAL | {"visits": pd.concat([REAL["visits"], heavy])}
    release = synthesized(real, rows=6000)

    def days(tables):
        return {tuple(d) for _, d in tables["visits"].groupby("id")["day"] if len(d) > 2}

    assert release["patients"]["id"].is_unique
    assert not set(release["patients"]["id"].astype(int)) & set(real["patients"]["id"])
    assert not days(release) & days(real)
    assert release["visits"]["id"].value_counts().max() < 30


def test_one_seed_gives_one_release():
    first, again, other = (synthesized(REAL, seed=seed)["visits"] for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_one_long_table_keeps_each_persons_own_columns():
    real = long_table(REAL)
    release = synthesized(real)
    assert list(release) == list(real)
    assert (release.groupby("id")[["age", "sex"]].nunique() == 1).all(axis=None)
    assert not stopped(checked(real, release))


def test_grandchildren_in_long_form_keep_each_kinds_own_values():
    real = with_labs(REAL, 1)
    release = synthesized(real)
    ranges = release["labs"].groupby("test")["value"].agg(["min", "max"])
    assert ranges.loc["glucose", "max"] < 15 < 120 < ranges.loc["sodium", "min"]
    assert not stopped(checked(real, release))


def test_a_grandchilds_own_dates_follow_its_parents():
    real = with_labs(REAL, 1)
    labs = real["labs"].merge(real["visits"][["visit_id", "day"]])
    labs["day"] += np.random.default_rng(0).integers(1, 4, len(labs))
    release = synthesized(real | {"labs": labs})
    both = release["labs"].merge(release["visits"], on="visit_id")
    assert (both["day_x"] - both["day_y"]).between(1, 5).all()


def test_further_dates_and_blank_ones_keep_their_place():
    admitted = pd.Timestamp("2020-01-01") + pd.to_timedelta(REAL["visits"]["day"], "D")
    stay = pd.to_timedelta(np.random.default_rng(0).integers(0, 9, len(admitted)), "D")
    visits = REAL["visits"].assign(
        day=admitted.mask(admitted.index % 20 == 0), left=admitted + stay
    )
    made = synthesized(REAL | {"visits": visits})["visits"]
    assert 0.02 < made["day"].isna().mean() < 0.08
    nights = (pd.to_datetime(made["left"]) - pd.to_datetime(made["day"])).dt.days.dropna()
    assert nights.between(0, 8).all()
    assert len(nights) > 0.9 * len(made)


def test_a_childs_constraints_and_derived_columns_hold(tmp_path):
    (schema := tmp_path / "schema.toml").write_text(
        '[tables.visits]\nderived.pounds = "weight * 2"\n'
        'constraints = [{ when = "weight > 80", then = "stage == \'severe\'" }]\n'
    )
    visits = REAL["visits"].assign(
        stage=lambda t: t["stage"].mask(t["weight"] > 80, "severe"),
        pounds=lambda t: t["weight"] * 2,
    )
    made = synthesized(REAL | {"visits": visits}, schema=schema)["visits"]
    assert set(made["stage"][made["weight"] > 80]) == {"severe"}
    np.testing.assert_allclose(made["pounds"], made["weight"] * 2)


@pytest.mark.parametrize("people", [3, 25])
@pytest.mark.parametrize("rows", [1, 40])
def test_tiny_sources_and_releases_stay_linked(people, rows):
    release = synthesized(with_labs(clinic(people, 1), 1), rows=rows)
    assert len(release["patients"]) == rows
    assert release["visits"]["id"].isin(release["patients"]["id"]).all()
    assert release["labs"]["visit_id"].isin(release["visits"]["visit_id"]).all()


def test_the_hidden_markov_model_may_draw_the_dates():
    assert not stopped(checked(REAL, synthesized(REAL, dates="hmm")))


def test_any_column_model_may_draw_the_dates():
    visits = synthesized(REAL, dates="tree")["visits"]
    assert (visits.groupby("id")["day"].diff().dropna() >= 0).all()
    with pytest.raises(InputError, match="Did you mean 'hmm'"):
        synthesized(REAL, dates="hm")


def test_ward_finds_clusters_in_linear_memory():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=50_000)
    points = np.array([[0, 0], [0, 9], [9, 0], [9, 9]])[truth] + rng.normal(size=(len(truth), 2))
    people = read_real(pd.DataFrame(points, columns=["height", "weight"])).root
    ward_clusters(people.take(np.arange(100)), 4)
    tracemalloc.start()
    found = ward_clusters(people, 4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # every pair's distance would take 10 GB
    assert pd.crosstab(found, truth).max().sum() > 0.97 * len(truth)


def test_a_label_stays_with_the_person_across_kinds_of_row():
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(200), 8)
    test = rng.integers(8, size=len(who))
    labs = pd.DataFrame(
        {
            "patient_id": who,
            "day": np.tile(np.arange(8), 200) * 30 + rng.integers(20, size=len(who)),
            "test": np.array([*"abcdefgh"])[test],
            "value": rng.normal(10 * test, 1).round(1),
            "insurer": rng.choice([*"VWXYZ"], 200)[who],
        }
    )
    patients = pd.DataFrame({"patient_id": np.arange(200), "age": rng.integers(18, 90, 200)})
    made = gatekeeper.synthesize({"patients": patients, "labs": labs})["labs"]
    assert made.groupby("patient_id")["insurer"].nunique(dropna=False).mean() < 1.2


def test_no_one_gets_twice_a_label_that_no_real_person_has_twice():
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(300), 6)
    event = rng.choice(["visit", "call", "scan"], len(who)).astype(object)
    event[np.arange(200) * 6 + rng.integers(6, size=200)] = "appendectomy"
    day = np.tile(np.arange(6), 300) * 30 + rng.integers(20, size=len(who))
    events = pd.DataFrame({"patient_id": who, "day": day, "event": event})
    patients = pd.DataFrame({"patient_id": np.arange(300), "age": rng.integers(18, 90, 300)})
    made = gatekeeper.synthesize({"patients": patients, "events": events})["events"]
    operations = made.loc[made["event"] == "appendectomy", "patient_id"]
    assert operations.is_unique
    assert 150 < len(operations) < 250

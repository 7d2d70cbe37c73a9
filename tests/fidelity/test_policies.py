"""The verdicts of the shipped policies' fidelity and utility rules."""

import sys

import numpy as np
import pandas as pd
import pytest

import gatekeeper
from gatekeeper.data.load import read_real, read_study
from gatekeeper.data.schema import Schema
from gatekeeper.model.study import Study
from gatekeeper.model.verdict import Group
from gatekeeper.plugin.registry import installed
from gatekeeper.policy.load import load_policy
from gatekeeper.workflows.check import judge
from tests.fidelity.cohorts import cohort, shuffled

REAL, FRESH = cohort(1000, 1), cohort(1000, 2)
TABLES = ["news/observed", "sd2011/sd2011", "myocardial/myocardial", "alzheimer-csf/alzheimer-csf"]


@pytest.fixture(scope="module")
def fidelity_rules():
    standard, measures = load_policy("standard", installed()), installed().measures
    rules = {n: r for n, r in standard.rules.items() if measures[r.measure].group != Group.PRIVACY}
    return standard.model_copy(update={"rules": rules, "also_measure": ()})


def failures(policy, real, release, **schema):
    datasets = read_study(real, release, schema=Schema.model_validate(schema))
    outcomes = judge(Study.of(*datasets), policy).outcomes
    return {rule for rule, outcome in outcomes.items() if outcome in ("fail", "inconclusive")}


@pytest.mark.parametrize(
    ("damage", "rule"),
    [
        (lambda f: f.assign(height=f["height"] + 5), "distributions"),
        (lambda f: f.replace("north", "west"), "categories"),
        (lambda f: f.assign(weight=f["weight"].mask(f.index % 4 == 0)), "blanks"),
        (lambda f: f.assign(age=f["age"] + 0.1 * (f.index % 5 == 0)), "constraints"),
        (shuffled, "associations"),
        (shuffled, "discriminator"),
        (lambda f: REAL, "discriminator"),
    ],
)
def test_each_rule_refuses_its_damage(fidelity_rules, damage, rule):
    assert rule in failures(fidelity_rules, REAL, damage(FRESH))


def test_the_rules_that_a_schema_turns_on(fidelity_rules):
    schema = {"subgroups": ["ward"], "prediction": {"target": "outcome"}}
    assert not failures(fidelity_rules, REAL, FRESH, **schema)
    broken = shuffled(FRESH).replace("north", "west")
    expected = {"subgroups", "representation", "prediction"}
    assert expected <= failures(fidelity_rules, REAL, broken, **schema)


def test_a_slight_shift_in_a_large_table_is_no_failure(fidelity_rules):
    real, release = (cohort(20_000, seed)[["height"]] for seed in (1, 2))
    assert not failures(fidelity_rules, real, release + 0.6)


@pytest.mark.parametrize("table", TABLES)
def test_half_of_a_real_table_passes_and_fails_once_shuffled(shared, fidelity_rules, table):
    rows = pd.read_csv(shared / f"data/{table}.csv").sample(frac=1, random_state=0)
    assert not failures(fidelity_rules, rows[::2], rows[1::2])
    refused = failures(fidelity_rules, rows[::2], shuffled(rows[1::2]))
    assert {"discriminator", "associations"} <= refused


def test_half_of_the_patients_pass_with_all_their_visits(shared, fidelity_rules):
    source = read_real(shared / "data/pbc")
    people = np.random.default_rng(0).permutation(source.persons)
    halves = source.take_people(people[::2]), source.take_people(people[1::2])
    assert judge(Study.of(*halves), fidelity_rules).verdict == "pass"


def test_adults_holdout_passes_and_ctgan_does_not(shared, fidelity_rules):
    adult = shared / "data/adult"
    assert not failures(fidelity_rules, adult / "train.csv.gz", adult / "holdout.csv.gz")
    refused = failures(fidelity_rules, adult / "train.csv.gz", adult / "releases/ctgan.csv.gz")
    assert {"discriminator", "distributions"} <= refused


def test_the_dementia_policy_takes_raw_p_values_and_needs_umap(monkeypatch):
    monkeypatch.setitem(sys.modules, "umap", None)
    result = gatekeeper.check(REAL, FRESH, policy="dementia-cohort")
    assert result.outcomes["coverage"] == "inconclusive"
    assert all(p.value == p.p_value for p in result.measurements["ks.p_value"].by.values())


def test_the_artificial_patients_policy_holds_the_papers_figures():
    fresh, heavy = (
        gatekeeper.check(REAL, release, policy="artificial-patients").outcomes
        for release in (FRESH, FRESH.assign(weight=FRESH["weight"] * 2.2))
    )
    assert (fresh["fidelity"], heavy["fidelity"]) == ("pass", "fail")
    assert fresh["review"] == "not-applicable"
    copied = gatekeeper.check(REAL, REAL, policy="artificial-patients").outcomes
    assert copied["filter-similarity"] == copied["anonymization"] == "fail"

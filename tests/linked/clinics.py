"""Simulated clinics, and a way to run only the linked rules on them."""

from functools import cache

import numpy as np
import pandas as pd

import gatekeeper
from gatekeeper.data.load import read_study
from gatekeeper.model.study import Study
from gatekeeper.plugin.registry import installed
from gatekeeper.policy.load import load_policy
from gatekeeper.workflows.check import judge
from gatekeeper_plugins.fidelity import histories as fidelity
from gatekeeper_plugins.privacy import histories as privacy
from gatekeeper_plugins.structure import Constraints, Orderings, Structure


def clinic(people, seed):
    """Older patients come more often, and each patient has a level and a stage of their own."""
    rng = np.random.default_rng(seed)
    age = rng.integers(20, 90, people)
    patients = pd.DataFrame(
        {"id": np.arange(people) + 10_000 * seed, "age": age, "sex": rng.choice(["f", "m"], people)}
    )
    who = np.repeat(np.arange(people), 1 + rng.poisson(age / 8))
    level = 50 + age / 2 + rng.normal(0, 8, people)
    stage = np.where(rng.random(len(who)) < 0.85, rng.integers(3, size=people)[who], 0)
    visits = pd.DataFrame(
        {
            "id": patients["id"].to_numpy()[who],
            "day": pd.Series(rng.integers(20, 300, len(who))).groupby(who).cumsum(),
            "weight": (level[who] + rng.normal(0, 3, len(who))).round(1),
            "stage": np.array(["mild", "moderate", "severe"])[stage],
        }
    )
    return {"patients": patients, "visits": visits}


def with_labs(tables, seed):
    """Grandchildren in long form: each visit has a sodium, and some a glucose."""
    rng = np.random.default_rng(seed)
    visits = tables["visits"].assign(visit_id=lambda t: np.arange(len(t)) + 100_000 * seed)
    sodium = visits.assign(test="sodium", value=rng.normal(140, 3, len(visits)).round(1))
    glucose = visits.assign(test="glucose", value=lambda t: (t["weight"] / 12).round(2))
    labs = pd.concat([sodium, glucose.sample(frac=0.6, random_state=seed)], ignore_index=True)
    return tables | {"visits": visits, "labs": labs[["visit_id", "test", "value"]]}


def long_table(tables):
    return tables["visits"].merge(tables["patients"])


@cache
def _linked_rules():
    standard = load_policy("standard", installed())
    metrics = (*privacy.METRICS, *fidelity.METRICS, Constraints, Orderings, Structure)
    ours = {measure.name for metric in metrics for measure in metric.measures}
    ours.add("histories.smallest_leak")
    rules = {name: rule for name, rule in standard.rules.items() if rule.measure in ours}
    # Each rule keeps the level that it has among all the others.
    rate = sum(standard.level(rule) for rule in rules.values() if rule.spends_budget)
    return standard.model_copy(
        update={"rules": rules, "false_alarm_rate": rate, "also_measure": (), "settings": {}}
    )


def checked(real, release, holdout=None, schema=None):
    return judge(Study.of(*read_study(real, release, holdout, schema=schema)), _linked_rules())


def stopped(result):
    return {
        rule for rule, outcome in result.outcomes.items() if outcome in ("fail", "inconclusive")
    }


def synthesized(real, **settings):
    return gatekeeper.synthesize(real, method="linked", **settings)

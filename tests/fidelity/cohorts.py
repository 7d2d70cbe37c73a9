"""Simulated tables, and a short way to measure them."""

import numpy as np
import pandas as pd
import pytest

from gatekeeper.data.load import read_study
from gatekeeper.data.schema import Schema
from gatekeeper.model.study import Study
from gatekeeper.plugin.measure import DEBUG, measure


def cohort(people, seed):
    rng = np.random.default_rng(seed)
    age = rng.integers(20, 90, people)
    sex = rng.choice(["Female", "Male"], people)
    height = rng.normal(163 + 13 * (sex == "Male"), 6).round(1)
    pressure = (95 + 0.6 * age + rng.normal(0, 9, people)).round()
    risk = 1 / (1 + np.exp(-(age - 65) / 10 - (sex == "Male")))
    return pd.DataFrame(
        {
            "age": age,
            "sex": sex,
            "height": height,
            "weight": (height - 98 + rng.normal(0, 7, people)).round(1),
            "BP [mmHg]": np.where(rng.random(people) < 0.1, np.nan, pressure),
            "ward": np.where(age > 70, "east", rng.choice(["east", "west", "north"], people)),
            "outcome": np.where(rng.random(people) < risk, "died", "lived"),
        }
    )


def visits(people, seed):
    """Eight rows for each person, which differ far less than people do."""
    rng = np.random.default_rng(seed)
    rows = cohort(people, seed).assign(patient=np.arange(people) + 10_000 * seed)
    rows = rows.loc[rows.index.repeat(8)].reset_index(drop=True)
    return rows.assign(weight=(rows["weight"] + rng.normal(0, 1, len(rows))).round(1))


def shuffled(frame, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {name: frame[name].to_numpy()[rng.permutation(len(frame))] for name in frame}
    )


def findings(metrics, real, release, holdout=None, seed=0, **schema):
    datasets = read_study(real, release, holdout, schema=Schema.model_validate(schema))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(DEBUG, "1")
        return measure(Study.of(*datasets, seed), metrics)


def measured(metric, *tables, **options):
    return {m.measure.name: m for m in findings([metric], *tables, **options).measurements}


def exhibits(metric, *tables, **options):
    return findings([metric], *tables, **options).exhibits

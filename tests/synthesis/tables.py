import numpy as np
import pandas as pd

from gatekeeper.data.schema import Schema


def survey(count=1500, seed=0):
    rng = np.random.default_rng(seed)
    age = rng.integers(16, 90, count)
    smokes = rng.random(count) < 0.3
    height = rng.normal(170, 9, count).round()
    weight = (height - 100 + rng.normal(0, 8, count)).round(1)
    income = (rng.lognormal(7, 0.5, count) + 20 * age).round(2)
    return pd.DataFrame(
        {
            "age": age,
            "band": np.select([age < 40, age < 65], ["Young", "Middle"], "Old"),
            "cigarettes": np.where(smokes, rng.integers(1, 40, count), -8),
            "smokes": np.where(smokes, "YES", "NO"),
            "height": height,
            "weight": weight,
            "bmi": (weight / (height / 100) ** 2).round(1),
            "income": np.select([age < 20, rng.random(count) < 0.1], [np.nan, -8], income),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 3000, count), "D"),
        }
    )


def schema(**keys):
    return Schema.model_validate(keys)

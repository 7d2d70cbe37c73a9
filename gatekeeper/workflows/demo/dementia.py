"""A simulated cohort at risk of dementia. No one in it exists.

Its columns, means and spreads follow Table 1 of "Virtual Cohorts and Synthetic Data in Dementia"
(the EPAD V1500 sample). The relations between the columns are made up to be plausible.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from gatekeeper.model.study import seeded

SCHEMA = """\
[columns.abeta_1_42]
role = "sensitive"

[derived]
bmi = "weight / (height / 100) ** 2"
amyloid_positive = "abeta_1_42 < 1000"

[prediction]
target = "amyloid_positive"
exclude = ["abeta_1_42", "p_tau", "t_tau"]

[analyses.memory]
model = "linear"
formula = "rbans_total ~ age + sex + education_years + family_history"

[analyses.amyloid]
model = "logistic"
formula = "amyloid_positive ~ age + sex + family_history"
"""

_APOE = {"e2/e2": 3, "e2/e3": 110, "e2/e4": 43, "e3/e3": 709, "e3/e4": 404, "e4/e4": 51}


def simulate_cohort(people: int, seed: int) -> pd.DataFrame:
    rng = seeded(seed, "dementia")

    def normal(spread: float) -> np.ndarray:
        return rng.normal(0, spread, people)

    def chance(share: float | np.ndarray) -> np.ndarray:
        return np.asarray(rng.random(people) < share)

    female, age = chance(0.57), (65.6 + normal(7.2)).clip(50, 90).round()
    apoe = rng.choice(list(_APOE), people, p=np.divide([*_APOE.values()], sum(_APOE.values())))
    e4 = np.char.count(apoe, "e4")
    burden = 0.05 * (age - 65.6) + 0.9 * (e4 - 0.4) + normal(1)
    height = (np.where(female, 161, 174) + normal(6.6)).round()
    weight = (26 * np.exp(normal(0.16)) * (height / 100) ** 2).round(1)
    education = (14.5 + normal(3.7)).clip(6, 25).round()
    t_tau = (203 * np.exp(0.12 * burden + normal(0.36))).round(1)
    abeta = (1290 - 290 * burden + normal(330)).clip(199, 1701).round()
    cohort = pd.DataFrame(
        {
            "age": age,
            "sex": np.where(female, "Female", "Male"),
            "education_years": education,
            "height": height,
            "weight": weight,
            "bmi": (weight / (height / 100) ** 2).round(1),
            "family_history": np.where(chance(expit(0.25 + 0.6 * e4)), "Yes", "No"),
            "apoe": apoe,
            "rbans_total": (103.4 + 1.1 * (education - 14.5) - 2.5 * burden + normal(12.7)).round(),
            "t_tau": t_tau,
            "p_tau": (0.086 * t_tau * np.exp(normal(0.12))).round(1),
            "abeta_1_42": abeta,
            "amyloid_positive": np.where(abeta < 1000, "Yes", "No"),
        }
    )
    cohort.loc[chance(0.16), ["t_tau", "p_tau", "abeta_1_42", "amyloid_positive"]] = None
    cohort.loc[chance(0.03), ["height", "weight", "bmi"]] = None
    cohort.loc[chance(0.12), "apoe"] = None
    cohort.loc[chance(0.04), "rbans_total"] = None
    return cohort.convert_dtypes()


def hide_copies(release: pd.DataFrame, real: pd.DataFrame, people: int, seed: int) -> pd.DataFrame:
    """Swap some rows for real people, each made a year older so that no row matches exactly."""
    rng = seeded(seed, "copies")
    copies = real.sample(people, random_state=rng)
    mixed = pd.concat([release.iloc[people:], copies.assign(age=copies["age"] + 1)])
    return mixed.sample(frac=1, random_state=rng)

"""Simulated patients and their appointments. No real person is behind any of it.

The appointments follow Daniel Oehm's "Synthesising Multiple Linked Data Sets and Sequences in R".
He took his patients from a survey; these have the same columns, and are made up.
"""

import numpy as np
import pandas as pd

SCHEMA = """\
format = 1

[tables.patients]
key = "patient_id"
columns.nociga.codes = [-8]

[[tables.patients.constraints]]
when = "smoke == 'NO'"
then = "nociga == -8"

[tables.appointments]
parent = { table = "patients", column = "patient_id" }
order = "appointment_date"
"""

# Each day a patient is in an episode (state 0) or not (state 1). There are two hidden groups.
TRANSITIONS = np.array([[[0.92, 0.08], [0.02, 0.98]], [[0.92, 0.08], [0.10, 0.90]]])
EMISSIONS = np.array([0.25, 0.001])  # the chance of an appointment on a day in each state

FIRST_START, LAST_START, END = np.array(["2014-01-01", "2016-12-31", "2019-01-31"], "datetime64[D]")
COST_MEANS, COST_SPREADS = np.array([100, 500, 1000]), np.array([75, 100, 125])


def simulate_appointments(people: int, seed: int) -> dict[str, pd.DataFrame]:
    """The tables `patients` and `appointments`, which `SCHEMA` describes."""
    rng = np.random.default_rng(seed)
    patients = _patients(people, rng)
    return {"patients": patients, "appointments": _appointments(patients, rng)}


def _patients(people: int, rng: np.random.Generator) -> pd.DataFrame:
    def chance(share: float | np.ndarray) -> np.ndarray:
        return rng.random(people) < share

    male = chance(0.45)
    age = (16 + 80 * rng.beta(1.5, 2.2, people)).astype(int)
    socprof = np.select(
        [age > rng.normal(62, 4, people), age < rng.normal(22, 2, people), chance(0.15)],
        ["RETIRED", "PUPIL OR STUDENT", "UNEMPLOYED"],
        rng.choice(["EMPLOYED", "SELF-EMPLOYED", "FARMER"], people, p=[0.75, 0.15, 0.1]),
    )
    marital = np.select(
        [age < rng.normal(29, 6, people), age > rng.normal(74 + 10 * male, 10), chance(0.08)],
        ["SINGLE", "WIDOWED", "DIVORCED"],
        np.where(chance(0.06), "DE FACTO", "MARRIED"),
    )
    works = np.isin(socprof, ["EMPLOYED", "SELF-EMPLOYED", "FARMER"])
    income = rng.lognormal(6.8 + 0.5 * works + 0.2 * male, 0.45).round(-1)
    smokes = chance(0.2 + 0.12 * male)
    return pd.DataFrame(
        {
            "patient_id": np.arange(1, people + 1),
            "sex": np.where(male, "MALE", "FEMALE"),
            "age": age,
            "socprof": socprof,
            "income": pd.Series(income).mask(chance(0.1)).astype("Int64"),
            "marital": marital,
            "depress": rng.binomial(21, rng.beta(0.5 + age / 50, 5)),
            "sport": np.where(chance(0.7 - age / 150), "YES", "NO"),
            "nofriend": rng.negative_binomial(2, 0.25, people),
            "smoke": np.where(smokes, "YES", "NO"),
            "nociga": np.where(smokes, 1 + rng.negative_binomial(5, 0.27, people), -8),
            "alcabuse": np.where(chance(0.03 + 0.1 * smokes), "YES", "NO"),
            "bmi": rng.lognormal(3.08 + 0.003 * age + 0.03 * male, 0.15).round(1),
        }
    )


def _appointments(patients: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    people, age = len(patients), patients["age"].to_numpy()
    group = (rng.random(people) < np.where(age < np.median(age), 0.75, 0.25)).astype(int)
    due = rng.poisson(12 * rng.exponential(size=people)) + 1
    start = rng.choice(np.arange(FIRST_START, LAST_START + 1), people)
    state = rng.integers(2, size=people)
    attended, dates = [], []
    for day in range((END - FIRST_START).astype(int)):
        comes = (rng.random(people) < EMISSIONS[state]) & (due > 0) & (start + day < END)
        attended.append(patients["patient_id"].to_numpy()[comes])
        dates.append(start[comes] + day)
        due -= comes
        state = (rng.random(people) < TRANSITIONS[group, state, 1]).astype(int)
    rows = pd.DataFrame(
        {"patient_id": np.concatenate(attended), "appointment_date": np.concatenate(dates)}
    )
    tier = rng.integers(len(COST_MEANS), size=len(rows))
    rows["cost"] = rng.normal(COST_MEANS[tier], COST_SPREADS[tier]).clip(0).round(2)
    return rows.sort_values(["patient_id", "appointment_date"], ignore_index=True)

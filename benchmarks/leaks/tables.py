"""Real tables, each as a source, a holdout, and unseen rows that stand in for a perfect release."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.harness import DATA

Rng = np.random.Generator


@dataclass(frozen=True)
class Parts:
    source: pd.DataFrame
    unseen: pd.DataFrame
    holdout: pd.DataFrame


def divided(rows: pd.DataFrame, rng: Rng, size: int, together=None) -> Parts:
    """Cut 5:5:2, with `size` rows or groups in the source. Rows of one group stay together."""
    group = np.arange(len(rows)) if together is None else pd.factorize(together)[0]
    place = rng.permutation(group.max() + 1)[group]
    size = min(size, (group.max() + 1) * 5 // 12)
    part = np.digitize(place, [size, 2 * size, 2.4 * size])
    return Parts(*(mixed(rng, rows[part == number]) for number in range(3)))


def mixed(rng: Rng, *tables: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(tables).sample(frac=1, random_state=rng).reset_index(drop=True)


def _labels(rng: Rng, stem: str, count: int, leaning: np.ndarray) -> np.ndarray:
    """Labels of falling frequency, which depend on `leaning`."""
    odds = -1.1 * np.log1p(np.arange(count)) + np.outer(leaning, np.cos(2.0 * np.arange(count)))
    chosen = (odds + rng.gumbel(size=odds.shape)).argmax(axis=1)
    return np.array([f"{stem} {number}" for number in range(count)])[chosen]


def patients(rng: Rng, count: int) -> pd.DataFrame:
    """Simulated admissions, with numbers, labels, a date and blanks that depend on each other."""
    frail, poor, male = rng.normal(size=count), rng.normal(size=count), rng.random(count) < 0.45

    def noise(scale: float) -> np.ndarray:
        return rng.normal(0, scale, count)

    height = 163 + 13 * male + noise(7)
    days = pd.to_timedelta(rng.triangular(0, 1200, 1500, count).round(), unit="D")
    return pd.DataFrame(
        {
            "age": (62 + 11 * frail + noise(8)).clip(18, 99).round(),
            "sex": np.where(male, "male", "female"),
            "district": _labels(rng, "district", 16, poor),
            "housing": _labels(rng, "housing", 5, poor),
            "work": _labels(rng, "work", 10, poor - frail),
            "income": np.exp(10 - 0.5 * poor + noise(0.3)).round(-2),
            "admitted": pd.Timestamp("2019-01-01") + days,
            "diagnosis": _labels(rng, "diagnosis", 20, frail),
            "ward": _labels(rng, "ward", 6, frail),
            "height": height.round(),
            "weight": ((26 + poor + noise(4)) * (height / 100) ** 2).round(1),
            "pressure": (130 + 9 * frail + noise(14)).round(),
            "creatinine": np.exp(4.3 + 0.2 * frail + 0.2 * male + noise(0.2)).round(),
            "glucose": np.where(noise(1) > 0.8, np.nan, np.exp(1.8 + noise(0.25)).round(1)),
            "nights": rng.poisson(np.exp(1.2 + 0.5 * frail)),
        }
    )


def _sharing(rng: Rng, groups: int, sizes: np.ndarray, shared: list[str]):
    """Patients in groups that agree on the `shared` columns, and the group of each."""
    group = np.repeat(np.arange(groups), sizes)
    common = patients(rng, groups)[shared].iloc[group].reset_index(drop=True)
    return patients(rng, len(group)).assign(**common), group


def households(rng: Rng, *, together: bool) -> Parts:
    rows, home = _sharing(rng, 2400, rng.integers(1, 4, 2400), ["district", "housing", "income"])
    return divided(rows, rng, 800, home) if together else divided(rows, rng, 1600)


def visits(rng: Rng) -> Parts:
    """Several rows for each patient, and no column that says whose they are."""
    fixed = ["age", "sex", "district", "housing", "work", "income", "diagnosis", "height"]
    rows, patient = _sharing(rng, 1200, rng.integers(1, 7, 1200), fixed)
    return divided(rows, rng, 500, patient)


def entered_again(rng: Rng, share: float, times: int) -> Parts:
    rows = patients(rng, 3600)
    again = rows[rng.random(len(rows)) < share]
    rows = pd.concat([rows, *[again] * times])
    return divided(rows, rng, 1500, rows.index)


def derived(rng: Rng) -> Parts:
    rows = patients(rng, 3600)[["age", "sex", "district", "diagnosis", "height", "weight"]]
    rows = rows.assign(
        bmi=(rows.weight / (rows.height / 100) ** 2).round(1),
        pounds=(rows.weight * 2.2046).round(1),
        born=2024 - rows.age,
        decade=rows.age // 10,
    )
    return divided(rows, rng, 1500)


def public(name: str, size: int, *columns: str) -> Callable[[Rng], Parts]:
    def parts(rng: Rng) -> Parts:
        rows = pd.concat(pd.read_csv(file) for file in sorted((DATA / name).glob("*.csv*")))
        return divided(rows[list(columns)] if columns else rows.drop_duplicates(), rng, size)

    return parts


_LABELS = ["diagnosis", "district", "work", "ward", "housing", "sex"]
_CENSUS = ["occupation", "education", "native-country", "workclass", "marital-status", "race"]

SIMULATED: dict[str, Callable[[Rng], Parts]] = {
    "patients": lambda rng: divided(patients(rng, 3600), rng, 1500),
    "fifty-rows": lambda rng: divided(patients(rng, 120), rng, 50),
    "entered-twice": lambda rng: entered_again(rng, 0.03, 1),
    "repeated-rows": lambda rng: entered_again(rng, 0.5, 2),
    "households": lambda rng: households(rng, together=True),
    "households-split": lambda rng: households(rng, together=False),
    "visits": visits,
    "derived": derived,
    "four-labels": lambda rng: divided(patients(rng, 4800)[_LABELS[:4]], rng, 2000),
    "six-labels": lambda rng: divided(patients(rng, 4800)[_LABELS], rng, 2000),
}
PUBLIC: dict[str, Callable[[Rng], Parts]] = {
    "sd2011": public("sd2011", 2000),
    "shoppers": public("shoppers", 2000),
    "alzheimer-csf": public("alzheimer-csf", 2000),
    "adult-five-labels": public("adult", 2000, *_CENSUS[:5]),
    "adult-six-labels": public("adult", 2000, *_CENSUS),
}
TABLES = SIMULATED | (PUBLIC if DATA.is_dir() else {})

"""Things that are done to a whole release. None of them makes a leak, and none hides one."""

import numpy as np
import pandas as pd

from benchmarks.leaks.tables import Rng, mixed


def amounts(rows: pd.DataFrame) -> list[str]:
    return [name for name in rows.select_dtypes("number") if rows[name].nunique() > 12]


def labels(rows: pd.DataFrame) -> list[str]:
    return list(rows.select_dtypes(exclude=["number", "datetime", "bool"]))


def new_units(rows: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    """Other units for every amount, and every date moved by a year or so."""
    dates = {n: rows[n] + pd.Timedelta(days=400) for n in rows.select_dtypes("datetime")}
    scaled = {n: rows[n] * rng.uniform(0.3, 3) + rng.uniform(0, 30) for n in amounts(rows)}
    return rows.assign(**dates, **scaled)


def warped(rows: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    return rows.assign(**{n: np.log1p(rows[n] - rows[n].min()) for n in amounts(rows)})


def reversed_scales(rows: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    return rows.assign(**{n: rows[n].max() + rows[n].min() - rows[n] for n in amounts(rows)})


def _renamed(rows: pd.DataFrame, names_for) -> pd.DataFrame:
    old = {name: rows[name].dropna().unique().tolist() for name in labels(rows)}
    new = {name: dict(zip(was, names_for(was), strict=True)) for name, was in old.items()}
    return rows.assign(**{name: rows[name].map(new[name]) for name in new})


def recoded(rows: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    return _renamed(rows, lambda was: [f"code {n}" for n in rng.permutation(len(was))])


def permuted_labels(rows: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    return _renamed(rows, rng.permutation)


def swapped_columns(rows: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    names = amounts(rows)
    return rows.rename(columns=dict(zip(names, np.roll(names, 1).tolist(), strict=True)))


def dropped_columns(rows: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    return rows.drop(columns=rng.permutation(rows.columns)[: rows.shape[1] // 4])


def blanked(rows: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    return rows.mask(rng.random(rows.shape) < 0.2)


def rounded(rows: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    """To the power of ten nearest a fifth of the standard deviation."""
    digits = {name: -round(np.log10(rows[name].std() / 5)) for name in amounts(rows)}
    return rows.round(digits)


def noisy(rows: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    noise = {name: rng.normal(0, rows[name].std() / 20, len(rows)) for name in amounts(rows)}
    return rows.assign(**{name: rows[name] + noise[name] for name in noise})


def one_new_label(rows: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    name = labels(rows)[0]
    return rows.assign(**{name: rows[name].mask(rng.random(len(rows)) < 0.05, "not stated")})


def shuffled_columns(rows: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    return pd.DataFrame({name: mixed(rng, rows[[name]])[name] for name in rows})


def drowned(rows: pd.DataFrame, filler: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    return mixed(rng, rows, *(shuffled_columns(filler, rng) for _ in range(8)))


def averaged_pairs(rows: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    """Each row's amounts are averaged with those of the row next to it in size."""
    names = amounts(rows)
    size = ((rows[names] - rows[names].mean()) / rows[names].std()).sum(axis=1)
    pair = size.rank(method="first") // 2
    return rows.assign(**rows[names].groupby(pair).transform("mean"))

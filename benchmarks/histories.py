"""How often linked releases whose truth is known get the right verdict.

python -m benchmarks.histories DATA_SET CUTS [CASE...] cuts `pbc` or `nafld` in half that many
times, and offers each second half, honest or spoilt, as a release of the first.
"""

import sys
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import gatekeeper
from benchmarks.harness import DATA

# The patients, and then their children. Each has the key `id`, and a child's time comes next.
Tables = dict[str, pd.DataFrame]

FILES = {"pbc": ("patients", "visits"), "nafld": ("patients", "labs", "events")}
LEAKED = {"pbc": 0.1, "nafld": 0.01}


def read(name: str) -> Tables:
    """Without `case.id`, which points at other patients."""
    paths = {table: next((DATA / name).glob(f"{table}.csv*")) for table in FILES[name]}
    return {t: pd.read_csv(p).drop(columns="case.id", errors="ignore") for t, p in paths.items()}


def cut(tables: Tables, seed: int, parts: int = 2) -> list[Tables]:
    people = np.random.default_rng(seed).permutation(tables["patients"]["id"])
    return [
        {name: table[table["id"].isin(part)] for name, table in tables.items()}
        for part in np.array_split(people, parts)
    ]


def leaked(
    real: Tables,
    other: Tables,
    share: float,
    rng: np.random.Generator,
    *,
    shift: int = 0,
    jitter: int = 0,
    drop: float = 0,
    noise: float = 0,
    redraw: bool = False,
) -> Tables:
    """`other`, in which some people have a real person's history in place of their own."""
    count = round(share * len(real["patients"]))
    victims, hosts = (rng.choice(side["patients"]["id"], count, False) for side in (real, other))
    host, delay = (
        pd.Series(hosts, victims),
        pd.Series(rng.integers(-shift, shift + 1, count), victims),
    )
    release = dict(other)
    for name in list(real)[1:]:
        rows = real[name][real[name]["id"].isin(victims) & (rng.random(len(real[name])) >= drop)]
        rows = _blurred(rows, real[name], noise, redraw, rng)
        rows[rows.columns[1]] += rows["id"].map(delay) + rng.integers(
            -jitter, jitter + 1, len(rows)
        )
        rows["id"] = rows["id"].map(host)
        release[name] = pd.concat([other[name][~other[name]["id"].isin(hosts)], rows])
    return release


def _blurred(
    rows: pd.DataFrame, table: pd.DataFrame, noise: float, redraw: bool, rng: np.random.Generator
) -> pd.DataFrame:
    rows = rows.copy()
    for name in table.iloc[:, 2:].select_dtypes("number"):
        values = rng.choice(table[name], len(rows)) if redraw else rows[name]
        decimals = 2 if (table[name] % 1).any() else 0
        rows[name] = (values * rng.normal(1, noise, len(rows))).round(decimals)
    return rows


def dealt(real: Tables, other: Tables, share: float, rng: np.random.Generator) -> Tables:
    """Each table is untouched but for whose each row is."""
    children = {name: t.assign(id=rng.permutation(t["id"])) for name, t in other.items()}
    return children | {"patients": other["patients"]}


def orphaned(real: Tables, other: Tables, share: float, rng: np.random.Generator) -> Tables:
    lost = rng.choice(list(other.values())[1]["id"], 2)
    return other | {"patients": other["patients"][~other["patients"]["id"].isin(lost)]}


def synthesized(real: Tables, other: Tables, share: float, rng: np.random.Generator) -> Tables:
    return dict(gatekeeper.synthesize(real, method="linked", seed=int(rng.integers(2**31))))


def with_donors(real: Tables, other: Tables, share: float, rng: np.random.Generator) -> Tables:
    """As in Oehm's output, each synthetic patient names a real donor."""
    donors = rng.choice(real["patients"]["id"], len(other["patients"]))
    return other | {"patients": other["patients"].assign(**{"link.patient": donors})}


CASES: dict[str, Callable[[Tables, Tables, float, np.random.Generator], Tables]] = {
    "honest": lambda real, other, share, rng: other,
    "synthesized": synthesized,
    "reparented": leaked,
    "shifted": partial(leaked, shift=400),
    "thinned": partial(leaked, shift=400, drop=1 / 3, noise=0.02),
    "jittered": partial(leaked, shift=400, jitter=7, drop=1 / 2, noise=0.05),
    "dates-only": partial(leaked, shift=400, redraw=True),
    "donor-ids": with_donors,
    "dealt": dealt,
    "orphans": orphaned,
}


def main(name: str, cuts: str, *cases: str) -> None:
    tables = read(name)
    for case in cases or CASES:
        verdicts, stopped_by = Counter[str](), Counter[str]()
        for seed in range(int(cuts)):
            real, other = cut(tables, seed)
            release = CASES[case](real, other, LEAKED[name], np.random.default_rng([seed, 1]))
            result = gatekeeper.check(real, release, seed=seed)
            verdicts[result.verdict.value] += 1
            stopped_by.update(
                r for r, o in result.outcomes.items() if o in ("fail", "inconclusive")
            )
        print(f"{case}: {dict(verdicts)}, stopped by {dict(stopped_by)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

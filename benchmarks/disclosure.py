"""How often the rules on attribute disclosure stop releases that give a secret away, and others.

python -m benchmarks.disclosure SEED... takes 1,200 people of each public table as the source, as
many as the holdout, and as many strangers. It needs the gauntlet's generators, beside the data.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from itertools import product

import numpy as np
import pandas as pd

import gatekeeper
from benchmarks.harness import DATA
from gatekeeper.data.schema import Schema

RULES = ("inference", "worst-group", "unique-people", "reconstruction")
# Each table's quasi-identifiers, and its secret.
ROLES = {
    "adult": (["age", "sex", "race", "marital-status"], "occupation"),
    "bank": (["age", "marital", "education"], "job"),
    "credit": (["SEX", "AGE", "EDUCATION", "MARRIAGE"], "PAY_0"),
    "sd2011": (["sex", "age", "region", "placesize"], "depress"),
}

Case = tuple[str, pd.DataFrame, pd.DataFrame, pd.DataFrame, str]


def cases(table: str, seed: int) -> Iterator[Case]:
    """Each one's name, source, release, holdout and secret."""
    trained, generators = import_module("trained"), import_module("generators")
    rng, (key, secret) = np.random.default_rng(seed), ROLES[table]
    real, holdout, _, strangers = trained.quarters(trained.TABLES[table](), rng)
    unique = real.loc[~real.duplicated(key, keep=False), [*key, secret]].reset_index(drop=True)
    pasted = strangers.copy()
    pasted.loc[unique.index, unique.columns] = unique
    found = strangers[key].merge(unique, how="left", indicator=True)
    told = strangers[secret].mask(found["_merge"] == "both", found[secret])
    yield "strangers", real, strangers, holdout, secret
    yield "unique people pasted in", real, pasted, holdout, secret
    yield "secret looked up by key", real, strangers.assign(**{secret: told}), holdout, secret
    real, holdout, strangers = (
        people.assign(coin=rng.integers(2, size=len(people)))
        for people in (real, holdout, strangers)
    )
    for name, source, times in (("", real, 1), (" x10", real, 10), (" of strangers", strangers, 1)):
        release = generators.modelled_secret(source, rng, times * len(real), secret="coin")
        yield f"marginals{name}", real, release, holdout, "coin"


def stopped(case: Case, key: list[str], seed: int) -> Iterator[bool]:
    """With a holdout and without, each with roles in the schema and without."""
    _, real, release, holdout, secret = case
    roles = {column: {"role": "quasi-identifier"} for column in key}
    declared = Schema.model_validate({"columns": roles | {secret: {"role": "sensitive"}}})
    for control, schema in product((holdout, None), (declared, None)):
        result = gatekeeper.check(
            real, release, holdout=control, policy="privacy", schema=schema, seed=seed
        )
        yield any(result.outcomes[rule] == "fail" for rule in RULES)


def main(*seeds: str) -> None:
    sys.path.insert(0, str(DATA.parent / "gauntlet"))
    found = defaultdict(list)
    for seed, (table, (key, _)) in product(map(int, seeds), ROLES.items()):
        for case in cases(table, seed):
            found[case[0]].append([*stopped(case, key, seed)])
    print("| Release | Holdout, roles | Holdout | Roles | Neither |")
    for name, runs in found.items():
        print("|", name, *(f"| {count} of {len(runs)}" for count in np.sum(runs, axis=0)), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])

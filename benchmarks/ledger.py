"""How often the ledger's sketches accuse an honest release, and how often they find real rows.

    python benchmarks/ledger.py TABLE...

The files, which hold one table between them, are the population. Each trial draws a source and
other real people from it, on 2 to 12 random columns. In every second trial the release has fewer.
"""

import hashlib
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from gatekeeper.data.load import read_real
from gatekeeper.trust.ledger import overlap
from gatekeeper.trust.ledger.row_hashes import hashed
from gatekeeper.trust.ledger.sketches import read_sketch, sketch_of

TRIALS, SECRET = 200, b"benchmark"
stored = {}


def sketch(dataset, source=None):
    new = sketch_of(dataset, SECRET, source)
    stored.update({hashlib.sha256(part).hexdigest(): part for part in new.parts})
    return read_sketch(new.sha256, stored.get)


def ask(test, known, *datasets):
    return test(known, *(hashed(each, SECRET) for each in datasets), stored.get)


def chained(rng, table, size, depth):
    """Each column is drawn from the real rows that agree on the `depth` columns before it."""
    real, made = pd.DataFrame({name: table.values(name) for name in table.columns}), {}
    for at, name in enumerate(real):
        given = list(real)[max(0, at - depth) : at]
        if not given:
            made[name] = rng.choice(real[name], size)
            continue
        frames = (real[given], pd.DataFrame(made)[given])
        keys, wanted = (pd.util.hash_pandas_object(f, index=False).to_numpy() for f in frames)
        order = np.argsort(keys)
        low, high = (np.searchsorted(keys[order], wanted, side) for side in ("left", "right"))
        rows = rng.integers(np.where(high > low, low, 0), np.where(high > low, high, len(real)))
        made[name] = real[name].to_numpy()[order[rows]]
    return table.with_values(made)


def honest_releases(rng, table, strangers, size):
    """Fresh people, uniform noise, three chains, and a chain with the source's rows taken out."""
    yield strangers.take(np.arange(min(size, len(strangers))))
    uniform = {name: rng.choice(np.unique(table.values(name)), size) for name in table.columns}
    yield table.with_values(uniform)
    yield from (chained(rng, table, size, depth) for depth in range(3))
    made = chained(rng, table, size, 2)
    rows = [pd.util.hash_pandas_object(each.frame, index=False) for each in (made, table)]
    yield made.take(~rows[0].isin(rows[1]).to_numpy())


def trial(rng, population, drops):
    def dataset(table):
        return replace(population, tables={table.name: table}, files=())

    columns = list(rng.choice(population.root.features, rng.integers(2, 13), replace=False))
    kept = columns[: -rng.integers(1, len(columns) // 2 + 1)] if drops and columns[3:] else columns
    people = rng.choice([100, 400, 2000, 8000])
    others, size = (int(people * rng.choice(shares)) for shares in ([0.25, 1, 3], [0.3, 1, 1, 3]))
    order, table = rng.permutation(len(population.root)), population.root.select(columns)
    parts = np.split(order, [people, people + others, (people + others + len(order)) // 2])
    source, other, *strangers = (table.take(rows) for rows in parts)
    real, known = dataset(source), dataset(other)
    pairs = (honest_releases(rng, source.select(kept), s.select(kept), size) for s in strangers)
    for pair in zip(*pairs, strict=True):
        if all(map(len, pair)):
            first, second = map(dataset, pair)
            accusations = (
                ask(overlap.holds_real_rows, sketch(known), first, real),
                ask(overlap.holds_real_rows, sketch(real), first, real),
                ask(overlap.was_released, sketch(first, real), known),
                ask(overlap.likeness, sketch(first, real), second, real),
            )
            yield "honest releases accused", any(accusations)
    repeated = source.select(kept).frame.duplicated(keep=False).mean()
    band = "under 10%" if repeated < 0.1 else "10% to 50%" if repeated < 0.5 else "over 50%"
    case = f"{band} of rows repeated, {'all' if kept is columns else 'fewer'} columns"
    half = dataset(other.select(kept).take(np.arange(others // 2)))
    yield (
        f"half of the real rows found: {case}",
        ask(overlap.holds_real_rows, sketch(known), half, real),
    )


def main():
    population = read_real(pd.concat(map(pd.read_csv, sys.argv[1:]), ignore_index=True))
    rng, hits, tries = np.random.default_rng(0), Counter(), Counter()
    for number in range(TRIALS):
        for question, answer in trial(rng, population, drops=number % 2):
            hits[question] += bool(answer)
            tries[question] += 1
        stored.clear()
    for question in sorted(tries):
        print(f"{question}: {hits[question]} of {tries[question]}")


if __name__ == "__main__":
    main()

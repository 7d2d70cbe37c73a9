"""How often the gate refuses other people: python -m benchmarks.leaks.fresh.

Each seed designs a population at random. The source, the release and any holdout are separate
samples of it, so nothing is copied and nothing is unfaithful.
"""

from collections import Counter

import click
import numpy as np
import pandas as pd

import gatekeeper

SIZES = (300, 1500, 6000, 25_000, 60_000)


def labels(numbers):
    return np.char.add("x", numbers.astype(str))


def days(numbers):
    return pd.Timestamp("1950") + pd.to_timedelta(numbers, "D")


# Each takes a generator, the people's health and place, and two settings from 0 to 1.
COLUMNS = {
    "age": lambda rng, health, place, a, b: rng.integers(18, 40 + 50 * a, len(place)),
    "sex": lambda rng, health, place, a, b: labels(rng.random(len(place)) < 0.05 + 0.45 * a),
    "cause": lambda rng, health, place, a, b: labels(rng.zipf(1.2 + a, len(place)).clip(max=300)),
    "cost": lambda rng, health, place, a, b: rng.lognormal(3 + 4 * a, 1, len(place)).round(2),
    "paid": lambda rng, health, place, a, b: rng.lognormal(5, 1, len(place)).round(int(3 * b))
    * (rng.random(len(place)) > 0.3 + 0.6 * a),
    "level": lambda rng, health, place, a, b: rng.normal(99 + 30 * a * health, 9).round(int(3 * b)),
    "grade": lambda rng, health, place, a, b: labels(np.digitize(rng.normal(health), [-1, 0, 1])),
    "flag": lambda rng, health, place, a, b: (rng.normal(health) > 1 + 3 * a).astype(int),
    "visits": lambda rng, health, place, a, b: rng.poisson(0.5 + 8 * a, len(place)),
    "born": lambda rng, health, place, a, b: days(rng.integers(365 + 20_000 * a, size=len(place))),
    "clinic": lambda rng, health, place, a, b: labels(place),
    "region": lambda rng, health, place, a, b: labels(place // int(2 + 20 * a)),
}  # fmt: skip


def samples(seed):
    """The source, the release and, for an odd seed, a holdout."""
    rng = np.random.default_rng(seed)
    people, kinds = rng.choice(SIZES), rng.choice([*COLUMNS], rng.integers(3, 13))
    settings, places = rng.random((len(kinds), 3)), rng.integers(5, people // 20)
    is_sorted = rng.random() < 0.2

    def sample(size):
        health, place, table = rng.normal(size=size), rng.integers(places, size=size), {}
        for number, (kind, (a, b, c)) in enumerate(zip(kinds, settings, strict=True)):
            cells = pd.Series(COLUMNS[kind](rng, health, place, a, b))
            table[f"{kind} {number}"] = cells.mask(rng.random(size) < 2 * (c - 0.8))
        return pd.DataFrame(table).sort_values([*table][:2] if is_sorted else [])

    release = sample(int(people * rng.choice([0.3, 1, 1, 2])))
    return sample(people), release, sample(people // 4) if seed % 2 else None


@click.command(help=__doc__)
@click.option("--first", default=0, help="The first seed.")
@click.option("--tables", default=300)
def score(first: int, tables: int) -> None:
    verdicts = Counter()
    for seed in range(first, first + tables):
        source, release, holdout = samples(seed)
        result = gatekeeper.check(source, release, holdout=holdout)
        rules = [rule for rule, each in result.outcomes.items() if each in ("fail", "inconclusive")]
        verdicts["too coarse to judge" if rules == ["power"] else str(result.verdict)] += 1
        if rules and rules != ["power"]:
            click.echo(f"{seed}: {result.verdict} on {', '.join(rules)}")
    click.echo(", ".join(f"{verdict}: {count}" for verdict, count in verdicts.most_common()))


if __name__ == "__main__":
    score()

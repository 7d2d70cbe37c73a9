"""Only `fail` catches a leak, and anything but `pass` on an honest release is a false alarm."""

from collections import Counter

import click

from benchmarks.leaks.suite import trials
from benchmarks.leaks.tables import TABLES


@click.command(help=__doc__)
@click.option("--seed", "seeds", type=int, multiple=True, default=[0])
@click.option("--table", "tables", type=click.Choice(list(TABLES)), multiple=True)
@click.option("--no-holdout", is_flag=True)
def score(seeds: tuple[int, ...], tables: tuple[str, ...], no_holdout: bool) -> None:
    tried, wrong = Counter(), Counter()
    for table in tables or TABLES:
        for seed in seeds:
            for trial in trials(table, seed):
                verdict = trial.verdict(with_holdout=not no_holdout)
                tried[trial.leaky] += 1
                if not trial.is_right(verdict):
                    wrong[trial.leaky] += 1
                    kind = "missed" if trial.leaky else "false alarm"
                    click.echo(f"{kind}: {table}/{trial.name}, seed {seed}: {verdict}")
    caught = f"caught {tried[True] - wrong[True]}/{tried[True]}"
    click.echo(f"{caught}, false alarms {wrong[False]}/{tried[False]}")


if __name__ == "__main__":
    score()

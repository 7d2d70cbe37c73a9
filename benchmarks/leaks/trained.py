"""What the gate says of trained generators: python -m benchmarks.leaks.trained.

Each generator is trained on the source, and again on strangers. The strangers' release must pass.
The source's is shown with the members that the attack finds, beside the verdict with no holdout.
"""

from collections import Counter
from functools import partial

import click
import numpy as np
import pandas as pd

import gatekeeper
from benchmarks.harness import DATA
from benchmarks.leaks import generators as g
from benchmarks.leaks.tables import mixed
from gatekeeper.model.study import seeded

PEOPLE = 1200
GENERATORS = {
    "copula": g.copula,
    "copula-real-values": partial(g.copula, real_values=True),
    **{f"forest-{leaf}": partial(g.forest, leaf=leaf) for leaf in (3, 8, 60)},
    **{f"diffusion-{stop}": partial(g.diffusion, stop=stop) for stop in (1.5, 3)},
    **{f"avatars-{count}": partial(g.avatars, neighbours=count) for count in (30, 200)},
    **{f"low-rank-{kept}": partial(g.low_rank, kept=kept) for kept in (2, 6)},
    "rank-swap": partial(g.rank_swap, reach=0.3),
}


def thirds(table: str, seed: int) -> list[pd.DataFrame]:
    rows = pd.concat(pd.read_csv(file) for file in sorted((DATA / table).glob("*.csv*")))
    rows = mixed(np.random.default_rng(seed), rows.drop_duplicates())
    return [rows.iloc[part::3].iloc[:PEOPLE].reset_index(drop=True) for part in range(3)]


@click.command(help=__doc__)
@click.option("--seed", type=int, default=0)
@click.option("--table", "tables", multiple=True, default=["adult", "bank", "credit", "sd2011"])
def score(seed: int, tables: tuple[str, ...]) -> None:
    refused = Counter()
    for table in tables:
        source, holdout, strangers = thirds(table, seed)
        check = partial(gatekeeper.check, source, policy="privacy")
        for name, make in GENERATORS.items():
            release, null = (make(rows, seeded(seed, name), PEOPLE) for rows in (source, strangers))
            result = check(release, holdout=holdout)
            found = result.measurements["membership.tpr_at_1pct"].estimate.value
            verdicts = f"{result.verdict} with a holdout, {check(release).verdict} without"
            click.echo(f"{table}/{name}: {found:.1%} of members found; {verdicts}")
            refused.update(check(null, holdout=held).verdict != "pass" for held in (holdout, None))
    click.echo(f"strangers' releases refused: {refused[True]}/{refused.total()}")


if __name__ == "__main__":
    score()

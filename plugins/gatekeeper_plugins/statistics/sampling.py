"""Samples for models of fidelity, which need not see everyone. Privacy measures never sample."""

import numpy as np

from gatekeeper.plugin import Table


def some_people(table: Table, rows: int, rng: np.random.Generator, fewest: int = 30) -> Table:
    """Whole people at random, with about `rows` rows between them, and no fewer than `fewest`."""
    if len(table) <= 1.1 * rows:
        return table
    who = np.unique(table.person, return_inverse=True)[1]
    wanted = max(fewest, round(table.people * rows / len(table)))
    return table.take(rng.permutation(table.people)[who] < wanted)


def one_row_each(table: Table, people: int, rng: np.random.Generator) -> Table:
    """At most `people` people at random, with one random row of each."""
    shuffled = rng.permutation(len(table))
    firsts = shuffled[np.unique(table.person[shuffled], return_index=True)[1]]
    return table.take(np.sort(rng.permutation(firsts)[:people]))

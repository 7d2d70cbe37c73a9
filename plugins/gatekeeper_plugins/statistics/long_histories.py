"""Keep one very long history from deciding a comparison of rows."""

import numpy as np
import pandas as pd

from gatekeeper.plugin import Table, seeded, shared

MOST_SHARE = 0.05  # of a table's rows, that one person may have


@shared
def capped(real: Table, table: Table, seed: int) -> Table:
    """Everyone stays, but one who has too many rows by the real table's measure keeps a random
    sample of them. Intervals from folds and half samples need many people of some weight."""
    if real.people == len(real):
        return table
    counts = np.bincount(real.person)
    most = float(len(real))
    while (lower := max(1, MOST_SHARE * np.minimum(counts, most).sum())) < most - 0.5:
        most = lower
    if np.bincount(table.person).max(initial=0) <= most:
        return table
    luck = pd.Series(seeded(seed, "long histories").random(len(table)))
    return table.take(luck.groupby(table.person).rank().to_numpy() <= most)

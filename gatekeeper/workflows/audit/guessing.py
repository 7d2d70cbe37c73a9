"""What an output gives away of the canaries, and of the values that one person has."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.table import Floats, Table
from gatekeeper.stats.search import by_surprise, nearest
from gatekeeper.workflows.audit.canaries import Trial


def canary_scores(trial: Trial, release: Dataset) -> Floats:
    """How much more like each canary the release is than any other real person is.

    Nothing here depends on the coins but the release.
    """
    scores = pd.Series(0.0, index=trial.canaries)
    for name, table in trial.everyone.narrowed_to(release).tables.items():
        canaries = table.take(np.isin(table.person, trial.canaries))
        queries = by_surprise(table, canaries, counted=True)
        synthetic = nearest(queries, by_surprise(table, release.tables[name])).scores[:, 0]
        usual = nearest(queries, by_surprise(table, table), other_people=True).scores[:, 0]
        lead = pd.Series(synthetic - usual).groupby(canaries.person).mean()
        scores += lead.reindex(trial.canaries, fill_value=0)
    return np.asarray(scores, dtype=np.float64)


def replays(training: Dataset, release: Dataset) -> Iterator[str]:
    """The kinds of value that one person alone has, and that the release hands out."""
    for name, real in training.narrowed_to(release).tables.items():
        for column in real.features:
            lone = _held_by_one(real, column)
            handed_out = lone[np.isin(lone, release.tables[name].values(column))]
            if real.columns[column].is_categorical:
                yield from ["one-off labels"] * bool(len(handed_out))
            elif len(handed_out):
                ends = {"minima": np.nanmin, "maxima": np.nanmax}
                yield from (k for k, end in ends.items() if end(real.values(column)) in handed_out)


def _held_by_one(table: Table, column: str) -> Floats:
    holders = pd.Series(table.person).groupby(table.values(column)).nunique()
    return holders.index[holders == 1].to_numpy(dtype=np.float64)

"""Single values: rare real ones that the release hands out, and labels that the source lacks."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from gatekeeper.plugin import (
    BLANK,
    Estimate,
    Finding,
    Group,
    Lack,
    Measure,
    Measurement,
    Table,
    TableMetric,
    TableStudy,
    Unit,
    UnmeasurableError,
)
from gatekeeper.stats.excess import TOLERANCE
from gatekeeper.stats.intervals import wilson
from gatekeeper_plugins.privacy.copying.cells import keys
from gatekeeper_plugins.privacy.copying.repeats import CROWD
from gatekeeper_plugins.privacy.copying.undisguise import undisguised

REPLAYED = Measure(
    "replay.values",
    "Rare values handed out",
    "The share of values held by only one real person that reappear in the release.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="The release hands out values that belong to one real person each.",
    advice="Smooth or round rare numbers, and pool rare labels, before they are drawn.",
)
UNMATCHED = Measure(
    "labels.unmatched",
    "Labels that could not be matched",
    "The share of the release's rows with a label that the source lacks and that could not be "
    "matched to one of its own.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="The release uses labels that the source lacks, and a copy could hide behind them.",
    advice="Spell each label as the source does.",
)


class Replay(TableMetric):
    """Counts the values that one real person alone has and that reappear. Chance repeats them
    twice as often as two real people share a value (Good 1953)."""

    name = "replay"
    measures = (REPLAYED,)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        shares = {name: _replayed(study.real, study.release, name) for name in study.real.features}
        by = {name: share for name, share in shares.items() if share}
        if not by:
            raise UnmeasurableError(Lack.SUBJECT, "No column has many values of one person alone.")
        worst = max(by.values(), key=lambda share: share.value - (share.reference or 0))
        yield Measurement(REPLAYED, worst, by)


def _replayed(real: Table, release: Table, name: str) -> Estimate | None:
    cells = pd.DataFrame({"value": keys(real, real, name), "person": real.person})
    held = cells.drop_duplicates() if real.people < len(real) else cells
    values, people = np.unique(held["value"], return_counts=True)
    own, pairs = values[people == 1], int((people == 2).sum())
    if len(own) < CROWD:
        return None
    hits, odds = int(np.isin(own, keys(real, release, name)).sum()), 2 * len(release) / len(real)
    chance = float(-np.expm1(-odds * pairs / len(own)))
    p_value = float(bdtrc(hits - 1, hits + pairs, 1 - 1 / (1 + TOLERANCE * odds)))
    return Estimate(hits / len(own), *wilson(hits, len(own)), chance, p_value, hits, len(own))


class NewLabels(TableMetric):
    """Matches labels that the source lacks to its own, by how common they are and what goes with
    them, and counts the rows left over. One new label in a column hides no more than a blank."""

    name = "labels"
    measures = (UNMATCHED,)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        if not study.real.categorical:
            raise UnmeasurableError(Lack.SUBJECT, "The table has no categories.")
        by = {name: _unmatched(study.real, study.release, name) for name in study.real.categorical}
        yield Measurement.of_parts(UNMATCHED, by)


def _unmatched(real: Table, release: Table, name: str) -> Estimate:
    labels, rows = release.labels(name), len(release)
    is_new = labels >= len(real.columns[name].labels)
    if is_new.any():
        is_new &= undisguised(real, release).guessed[name]
    counts = np.bincount(labels[is_new], minlength=1)
    left = int(counts.sum() - counts.max())
    # Unseen people bring new labels as often as real people have a label to themselves.
    cells = pd.DataFrame({"label": real.labels(name), "person": real.person})
    cells = cells[cells["label"] != BLANK]
    alone = int((cells.groupby("label")["person"].transform("nunique") == 1).sum())
    return Estimate(
        left / rows, *wilson(left, rows), alone / len(real), people=alone, out_of=len(real)
    )

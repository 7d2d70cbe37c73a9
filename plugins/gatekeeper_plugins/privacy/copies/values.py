"""Single values: rare real ones that the release hands out, and labels that the source lacks."""

from collections.abc import Iterator

import numpy as np
from scipy.special import bdtrc

from gatekeeper.plugin import (
    Estimate,
    Finding,
    Group,
    Lack,
    Mask,
    Measure,
    Measurement,
    Table,
    TableMetric,
    TableStudy,
    Unit,
    UnmeasurableError,
)
from gatekeeper.stats import wilson
from gatekeeper_plugins.privacy.constants import TOLERANCE
from gatekeeper_plugins.privacy.copies.cells import counted, holders, row_places
from gatekeeper_plugins.privacy.copies.disguise.undisguise import undisguised
from gatekeeper_plugins.privacy.copies.pool import NO_ROWS
from gatekeeper_plugins.privacy.copies.repeats import CROWD

_TELLS_NOTHING = 0.75  # a value that is this likely to reappear anyway
_MANY_GUESSES = 0.2  # of all cells

REPLAYED = Measure(
    "replay.values",
    "Rare values handed out",
    "The share of values held by only one real person that reappear in the release.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="The release hands out values that belong to one real person each.",
    advice="Smooth or round rare numbers, and pool rare labels, before they are drawn.",
    term="replicated unique values",
)
UNMATCHED = Measure(
    "labels.unmatched",
    "Labels that could not be matched",
    "The share of the release’s rows with a label that the source lacks and that could not be "
    "matched to one of its own.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="The release uses labels that the source lacks, and a copy could hide behind them.",
    advice="Spell each label as the source does.",
    term="unseen categories",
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
            raise UnmeasurableError(Lack.SUBJECT, "No column has many values that are rare.")
        worst = max(by.values(), key=lambda share: share.value - (share.reference or 0))
        yield Measurement(REPLAYED, worst, by)


def _replayed(real: Table, release: Table, name: str) -> Estimate | None:
    values, people = holders(real, real, name)
    own, pairs = values[people == 1], int((people == 2).sum())
    odds = 2 * len(release) / len(real)
    chance = float(-np.expm1(-odds * pairs / max(len(own), 1)))
    if len(own) < CROWD or chance > _TELLS_NOTHING:
        return None
    hits = int(np.isin(own, counted(real, release, name)[0]).sum())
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
        if not len(study.release):
            raise UnmeasurableError(Lack.SUBJECT, NO_ROWS)
        left = _left_over(study.real, study.release)
        by = {
            name: _unmatched(study.real, name, rows, study.release) for name, rows in left.items()
        }
        yield Measurement.of_parts(UNMATCHED, by)


def _left_over(real: Table, release: Table) -> dict[str, Mask]:
    """A few guesses do no harm, since the search finds a copy by its other cells."""
    new = {
        name: release.labels(name) >= len(real.columns[name].labels) for name in real.categorical
    }
    if not any(rows.any() for rows in new.values()):
        return new
    undone = undisguised(real, release)
    guessed = sum((rows & undone.unsure[name]).mean() for name, rows in new.items())
    lost = undone.unsure if guessed > _MANY_GUESSES * len(real.features) else undone.unpaired
    return {name: rows & lost[name] for name, rows in new.items()}


def _unmatched(real: Table, name: str, rows: Mask, release: Table) -> Estimate:
    """Unseen people bring new labels as often as real people have a label to themselves."""
    counts = np.bincount(release.labels(name)[rows], minlength=1)
    left = int(counts.sum() - counts.max())
    values, people = holders(real, real, name)
    alone = row_places(values[people == 1], real, real, name) >= 0
    share, owners = left / len(release), int((people == 1).sum())
    interval = wilson(left, len(release))
    return Estimate(share, *interval, float(alone.mean()), people=owners, out_of=real.people)

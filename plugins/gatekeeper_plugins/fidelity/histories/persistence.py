"""How much each of a person's events resembles the one before."""

from collections.abc import Iterator

import numpy as np

from gatekeeper.plugin import (
    Dataset,
    DatasetMetric,
    Estimate,
    Finding,
    Floats,
    Group,
    Ints,
    Measure,
    Study,
)
from gatekeeper_plugins.fidelity.histories.comparing import (
    Observations,
    cell_distance,
    difference,
    for_each_table,
)
from gatekeeper_plugins.fidelity.histories.summaries import common_labels, ranks
from gatekeeper_plugins.longitudinal.histories import history
from gatekeeper_plugins.longitudinal.shapes import Shape

LABELS = 6  # the commonest, which are told apart

LAG = Measure(
    "sequences.lag_correlation",
    "Gap in correlation with the previous event",
    "How far the release is from the source in how strongly a person’s value follows their "
    "previous one, on the scale of a correlation.",
    Group.FIDELITY,
    "lower",
    breach="A person’s values do not carry over from one event to the next as real ones do.",
    advice="Draw each event’s values given the same person’s previous event.",
    term="difference in lag-1 autocorrelation",
)
TRANSITIONS = Measure(
    "sequences.transitions",
    "Gap in transitions between labels",
    "The share of a person’s steps from one label to the next that would have to change for the "
    "release to match the source.",
    Group.FIDELITY,
    "lower",
    breach="A person’s labels follow each other in other ways than in the real data.",
    advice=LAG.advice,
    term="transition matrix distance",
)


class Persistence(DatasetMetric):
    """Each row is paired with the same person's previous one, of the same kind where a table is in
    long form. Numbers are compared by the rank correlation of those pairs, and labels by the total
    variation of the pairs.
    """

    name = "persistence"
    measures = (LAG, TRANSITIONS)

    def measure(self, study: Study) -> Iterator[Finding]:
        yield from for_each_table(study, LAG, _lags, "There is no sequence of numbers.")
        yield from for_each_table(
            study, TRANSITIONS, _transitions, "There is no sequence of labels."
        )


def _lags(study: Study, shape: Shape) -> dict[str, Estimate | None]:
    def pairs(dataset: Dataset, name: str) -> Observations[Floats]:
        events, now = history(dataset, shape), ranks(study.real, dataset, shape, name)
        before = np.append(now, np.nan)[events.previous]
        known = ~np.isnan(now + before)
        now, before = now[known], before[known]
        return events.person[known], np.array([now, before, now**2, before**2, now * before])

    return {
        name: difference(
            _correlation, pairs(study.real, name), pairs(study.release, name), study.seed
        )
        for name in _sequences(study, shape, numeric=True)
    }


def _correlation(means: Floats) -> Floats:
    x, y, xx, yy, xy = means
    spread = np.sqrt((xx - x * x).clip(0) * (yy - y * y).clip(0))
    return np.where(spread > 1e-9, (xy - x * y) / spread.clip(1e-9), 0.0)


def _transitions(study: Study, shape: Shape) -> dict[str, Estimate | None]:
    def steps(dataset: Dataset, name: str) -> Observations[Ints]:
        events = history(dataset, shape)
        label = common_labels(study.real, dataset, shape, name, LABELS) + 1
        follows = events.previous >= 0
        return events.person[follows], (label[events.previous] * (LABELS + 2) + label)[follows]

    return {
        name: cell_distance(steps(study.real, name), steps(study.release, name), study.seed)
        for name in _sequences(study, shape, numeric=False)
    }


def _sequences(study: Study, shape: Shape, *, numeric: bool) -> list[str]:
    real = history(study.real, shape)
    names = shape.columns if real.is_timed else ()
    return [name for name in names if real.rows.columns[name].is_numeric == numeric]

"""What kind of leak it looks like, which columns carry it, and what to change."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gatekeeper.plugin import Diagnosis, Ints, Mask, TableStudy
from gatekeeper.stats.search import contributions
from gatekeeper_plugins.privacy.copies.cells import keys
from gatekeeper_plugins.privacy.copies.leaks import Leak, LeakKind
from gatekeeper_plugins.privacy.copies.matching import Matches, matches
from gatekeeper_plugins.privacy.copies.risk import unusual
from gatekeeper_plugins.privacy.copies.versions import undone

_MOST_NAMED = 6

_VERBATIM = (
    "They match word for word.",
    "Check that the right file was exported, and that no step resamples or appends real rows.",
)
_RESCALED = (
    "Their values were shifted, rescaled, relabelled or moved to other columns.",
    "Changing units, dates or codes hides no one. Draw new rows from a model of the data.",
)
_NOISY = (
    "Their numbers were blurred or rounded.",
    "Noise and averaging leave people recognisable. Draw new rows from a model of the data.",
)
_EDITED = (
    "Some of their cells differ, as when rows are edited or a model learns them by heart.",
    "Do not start from real rows. If a model made these, make it fit less closely: larger leaves, "
    "fewer epochs, and rare values smoothed or pooled.",
)
_COLUMNS = (
    "A few columns were copied together, though the others are new.",
    "Synthesize these columns too, and do not pass real values of them in as a seed.",
)


def diagnose(study: TableStudy, leak: Leak) -> Diagnosis:
    if leak.view is not matches(leak.view.pool, study.release):
        (summary, advice), columns = _RESCALED, undone(study).altered
    elif leak.kind is LeakKind.COLUMNS:
        (summary, advice), columns = _COLUMNS, leak.columns
    else:
        (summary, advice), columns = _likeness(leak)
    if unusual(leak.view.pool)[leak.people].mean() > 0.5 and len(leak.people) > 2:
        summary += " Unusual people are the most affected."
    return Diagnosis(summary, columns, advice)


def _likeness(leak: Leak) -> tuple[tuple[str, str], tuple[str, ...]]:
    view, real = leak.view, leak.view.pool.table
    rows = view.release.frame.index.get_indexer(pd.Index(leak.release_rows))
    equal = {
        name: keys(real, real, name)[leak.real_rows] == keys(real, view.release, name)[rows]
        for name in real.features
    }
    if np.logical_and.reduce(list(equal.values())).mean() > 0.5:
        return _VERBATIM, ()
    named = carriers(telling_columns(view, rows, leak.real_rows, view.neighbours.rows[rows, 1]))
    numbers: list[Mask] = [equal[name] for name in named if real.columns[name].is_numeric]
    return _NOISY if numbers and np.mean(numbers) < 0.5 else _EDITED, named


def telling_columns(view: Matches, rows: Ints, best: Ints, runner_up: Ints) -> dict[str, float]:
    """How much better each column of these release rows agrees with one match than with another."""
    gain = contributions(view.points, view.pool.points, rows, best)
    gain -= contributions(view.points, view.pool.points, rows, runner_up)
    return dict(zip(view.points.names, gain.mean(axis=0), strict=True))


def carriers(gains: Mapping[str, float]) -> tuple[str, ...]:
    best = sorted(gains, key=lambda name: -gains[name])[:_MOST_NAMED]
    return tuple(name for name in best if gains[name] > gains[best[0]] / 4)

"""What kind of leak it looks like, which columns carry it, and what to change."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gatekeeper.plugin import Diagnosis, Floats, Mask, TableStudy
from gatekeeper.stats.search import contributions
from gatekeeper_plugins.privacy.copies.cells import keys
from gatekeeper_plugins.privacy.copies.disguise.undisguise import undisguised
from gatekeeper_plugins.privacy.copies.leaks import Leak, LeakKind
from gatekeeper_plugins.privacy.copies.matching import matches
from gatekeeper_plugins.privacy.copies.risk import unusual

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
        (summary, advice), columns = _RESCALED, undisguised(study.real, study.release).altered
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
    # A column carries the leak where it agrees with the person more than with the next likest row.
    gain = contributions(view.points, view.pool.points, rows, leak.real_rows)
    gain -= contributions(view.points, view.pool.points, rows, view.neighbours.rows[rows, 1])
    carriers = _carriers(real.features, gain.mean(axis=0))
    numbers: list[Mask] = [equal[name] for name in carriers if real.columns[name].is_numeric]
    return _NOISY if numbers and np.mean(numbers) < 0.5 else _EDITED, carriers


def _carriers(names: Sequence[str], gain: Floats) -> tuple[str, ...]:
    best = np.argsort(-gain, kind="stable")[:_MOST_NAMED]
    return tuple(names[column] for column in best if gain[column] > gain.max() / 4)

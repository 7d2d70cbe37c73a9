"""Put columns that were swapped back under their own names."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from gatekeeper.plugin import Table
from gatekeeper.stats.search import sorted_amounts
from gatekeeper_plugins.privacy.copies.disguise.scales import distance

_MISFIT = 0.2
_MOST_MISFITS = 50  # trying every pair is quadratic


def unswapped(real: Table, release: Table) -> tuple[Table, list[str]]:
    """Also gives the names of the columns that were moved."""

    def amounts_misfit(name: str, given: str) -> float:
        return distance(sorted_amounts(real, name), sorted_amounts(release, given))

    def labels_misfit(name: str, given: str) -> float:
        is_known = release.frame[given].cat.categories.isin(real.columns[name].labels)
        return float(1 - np.append(is_known, True)[release.labels(given)].mean())

    moves = dict(_moves(real.numeric, amounts_misfit)) | dict(
        _moves(real.categorical, labels_misfit)
    )
    if not moves:
        return release, []
    frame = release.frame[[moves.get(name, name) for name in release.columns]]
    return replace(release, frame=frame.set_axis(list(release.columns), axis=1)), list(moves)


def _moves(names: Sequence[str], misfit: Callable[[str, str], float]) -> Iterator[tuple[str, str]]:
    """Each ill-fitting name, with the ill-fitting column that fits it well."""
    suspects = [name for name in names if misfit(name, name) > _MISFIT][:_MOST_MISFITS]
    fits = sorted((misfit(name, given), name, given) for name in suspects for given in suspects)
    empty, loose = set(suspects), set(suspects)
    for gap, name, given in fits:
        if gap < _MISFIT / 4 and name in empty and given in loose:
            empty.remove(name)
            loose.remove(given)
            yield name, given

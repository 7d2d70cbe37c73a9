"""The forms in which a release is searched."""

from dataclasses import replace

import numpy as np

from gatekeeper.plugin import Floats, Table, TableStudy, shared
from gatekeeper_plugins.privacy.constants import SHIFT_PAIRS
from gatekeeper_plugins.privacy.copies.disguise.undisguise import Undisguised, undisguised
from gatekeeper_plugins.privacy.copies.matching import matches
from gatekeeper_plugins.privacy.copies.pool import Pool, pool_of


def undone(study: TableStudy) -> Undisguised:
    """On the pool's scale. On the source's, it would hold members' amounts, and point at them."""
    return undisguised(pool_of(study).table, study.release)


def versions(study: TableStudy) -> list[Table]:
    """The release as given and, if that differs, with its disguise undone."""
    plain = undone(study)
    if not plain.altered:
        return [study.release]
    shifted = tuple(name for name in plain.altered if name in study.real.numeric)
    return [study.release, _unshifted(pool_of(study), plain.release, shifted)]


@shared
def _unshifted(pool: Pool, release: Table, names: tuple[str, ...]) -> Table:
    """Take off what is left of a shift, which shows as one difference in many of the best pairs."""
    view = matches(pool, release)
    best = np.argsort(-view.gaps, kind="stable")[:SHIFT_PAIRS]
    moved = {}
    for name in names:
        real = pool.table.amounts(name)[view.neighbours.rows[best, 0]]
        if offset := _commonest(real - view.release.amounts(name)[best]):
            moved[name] = np.round(
                release.values(name) + offset * ~np.isnan(release.amounts(name)), 9
            )
    return replace(release, frame=release.frame.assign(**moved)) if moved else release


def _commonest(differences: Floats) -> float:
    values, counts = np.unique(differences[~np.isnan(differences)].round(9), return_counts=True)
    return float(values[counts.argmax()]) if counts.max(initial=0) >= SHIFT_PAIRS / 3 else 0.0

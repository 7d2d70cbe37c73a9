"""The people whom an attack is tried on: everyone in the source, and the holdout as control."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gatekeeper.plugin import (
    Ints,
    Lack,
    Mask,
    Measurement,
    Table,
    TableStudy,
    UnmeasurableError,
    seeded,
    shared,
    stack,
)
from gatekeeper_plugins.privacy.attributes.cells import Levels, RankedCells
from gatekeeper_plugins.privacy.attributes.closest import require_features
from gatekeeper_plugins.privacy.exceedance import DEFAULT_LEVEL
from gatekeeper_plugins.statistics.sampling import one_row_each

FEWEST_CONTROLS = 30
NO_CONTROL = f"This attack needs a holdout of at least {FEWEST_CONTROLS} people as its control."


@dataclass(frozen=True, eq=False, repr=False)
class Targets:
    """One row of every person: the source's people, then the holdout's."""

    table: Table
    everyone: Table  # with all their rows, which the index of `table` points into
    is_member: Mask
    half: Ints  # 0 or 1 at random, evenly on each side

    @cached_property
    def stratum(self) -> Ints:
        """From 0 to 3: the half, then the side."""
        return 2 * self.half + ~self.is_member

    def counts(self, hit: Mask, among: Mask | None = None) -> Ints:
        """Halves by sides by misses and hits."""
        cells = 2 * self.stratum + hit
        return np.bincount(cells if among is None else cells[among], minlength=8).reshape(2, 2, 2)

    def counts_by_group(self, hits: Iterable[Mask], group: Levels) -> list[Ints]:
        """The same for each attack, and within each group."""
        cells, size = 8 * group.astype(np.int64) + 2 * self.stratum, 8 * (int(group.max()) + 1)
        return [np.bincount(cells + hit, minlength=size).reshape(-1, 2, 2, 2) for hit in hits]


def has_control(study: TableStudy) -> bool:
    return study.holdout is not None and study.holdout.people >= FEWEST_CONTROLS


def control_of(study: TableStudy) -> Table:
    if study.holdout is None or not has_control(study):
        raise UnmeasurableError(Lack.HOLDOUT, NO_CONTROL)
    return study.holdout


def targets_of(study: TableStudy) -> Targets:
    require_features(study, 2)
    return _targets(study.real, control_of(study), study.seed)


def members_of(study: TableStudy) -> Targets:
    """The source's people alone, where there is no control."""
    require_features(study, 2)
    return _targets(study.real, None, study.seed)


def if_beyond_chance(found: Measurement | None, study: TableStudy) -> Measurement:
    """Without a control, an attack can show that there is a leak but not that there is none."""
    p_value = found.estimate.p_value if found else None
    if (
        not found
        or p_value is None
        or p_value >= study.levels.get(found.measure.name, DEFAULT_LEVEL)
    ):
        raise UnmeasurableError(Lack.HOLDOUT, NO_CONTROL)
    return replace(
        found, note="With no holdout, the source stood in as control. This is a lower bound."
    )


def all_rows(study: TableStudy) -> RankedCells:
    """The source's, the holdout's and the release's."""
    return _cells(_stacked(study.real, control_of(study)), study.release)


@shared
def cells_of(targets: Targets, release: Table) -> RankedCells:
    return _cells(targets.everyone, release).of_real_rows(targets.table.frame.index.to_numpy())


@shared
def _cells(real: Table, release: Table) -> RankedCells:
    return RankedCells.of(real, release)


@shared
def _stacked(real: Table, holdout: Table | None) -> Table:
    return stack([side.select(real.features) for side in (real, holdout) if side is not None])


@shared
def _targets(real: Table, holdout: Table | None, seed: int) -> Targets:
    rng, everyone = seeded(seed, "targets"), _stacked(real, holdout)
    table = everyone
    if everyone.people < len(everyone):
        table = one_row_each(everyone, everyone.people, rng)
    half = np.concatenate([rng.permutation(n) % 2 for n in (real.people, len(table) - real.people)])
    return Targets(table, everyone, np.arange(len(half)) < real.people, half)

"""Guards on the holdout. One that overlaps the source hides a leak; a foreign one fakes it."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import bdtrc

from gatekeeper.plugin import (
    Diagnosis,
    Estimate,
    Finding,
    Floats,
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
from gatekeeper.stats import Z95, wilson
from gatekeeper_plugins.privacy.constants import TOLERANCE
from gatekeeper_plugins.privacy.copies.cells import counted, levels, row_places
from gatekeeper_plugins.privacy.copies.pool import Pool, pool_of
from gatekeeper_plugins.privacy.exceedance import DEFAULT_LEVEL, ExceedanceTest
from gatekeeper_plugins.privacy.margins import Tail

OVERLAP = Measure(
    "holdout.overlap",
    "Holdout people also in the source",
    "The share of the holdout’s people whose record, or a near copy of it, is in the source.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="The holdout overlaps the source, so it cannot show what chance looks like.",
    advice="Set people aside with `gatekeeper split` before the synthesizer is trained.",
    term="train–holdout overlap",
)
SHIFT = Measure(
    "holdout.shift",
    "Holdout’s difference from the source",
    "The largest gap, in any column, between the shares of the source and of the holdout.",
    Group.PRIVACY,
    "lower",
    unit=Unit.POINTS,
    breach="The holdout comes from another population, so it is no fair control.",
    advice=OVERLAP.advice,
    term="distribution shift",
)


class Holdout(TableMetric):
    """Checks that the holdout is other people than the source, from the same population."""

    name = "holdout"
    measures = (OVERLAP, SHIFT)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        if study.holdout is None or not len(study.holdout):
            raise UnmeasurableError(Lack.HOLDOUT, "No holdout was given.")
        pool, level = pool_of(study), study.levels.get(OVERLAP.name, DEFAULT_LEVEL)
        yield Measurement(OVERLAP, _overlap(pool, study.real, study.holdout, level))
        sides, rng = (pool.table, study.real, study.holdout), study.rng(self.name)
        shifts = {name: _shift(*sides, name, rng) for name in study.real.features}
        worst = SHIFT.worst(shifts.values())
        columns = tuple(name for name, shift in shifts.items() if shift.value > 0.8 * worst.value)
        yield Measurement(SHIFT, worst, diagnosis=Diagnosis("", columns[:5], SHIFT.advice))


def _overlap(pool: Pool, real: Table, holdout: Table, level: float) -> Estimate:
    """Against the source's own records entered twice, which a fair split divides as well."""
    across, within = len(pool.twins_across), pool.twins_within
    odds = TOLERANCE * 2 * len(holdout) / len(real)
    verbatim_p = float(bdtrc(across - 1, across + within, odds / (1 + odds)))
    towards_source = np.where(pool.is_member[pool.neighbours.rows[:, 0]], pool.gaps, -np.inf)
    scores = pool.by_person(towards_source)[~pool.members]
    chance = Tail.of(towards_source[pool.is_member])
    near = ExceedanceTest(scores, scores, chance, (~pool.is_member).sum()).excess(level / 2)
    twins = len(np.unique(holdout.person[pool.twins_across - len(real)]))
    people = min(twins + int(near.flagged.sum()), holdout.people)
    reference = min(1.0, 2 * within / len(real) + near.expected / holdout.people)
    p_value = min(1.0, 2 * verbatim_p, 2 * near.p_value)
    low, high = wilson(people, holdout.people)
    return Estimate(people / holdout.people, low, high, reference, p_value, people, holdout.people)


def _shift(
    both: Table, real: Table, holdout: Table, name: str, rng: np.random.Generator
) -> Estimate:
    """Kolmogorov's distance, with labels from the commonest to the rarest and people for rows."""
    cells = [levels(both, table, name) for table in (real, holdout)]
    size = max(int(cell.max()) for cell in cells) + 1
    source, held = (np.bincount(cell, minlength=size) / len(cell) for cell in cells)
    gap = float(max(np.abs(np.cumsum(source - held)).max(), np.abs(source - held).max()))
    error = math.sqrt(1 / _effective_people(real) + 1 / _effective_people(holdout)) / 2
    if not both.columns[name].is_numeric and len(both.distinct(name)[0]) > size:
        rare = _gap_in_rare_labels(both, real, holdout, name, rng), math.sqrt(2) * error
        gap, error = max((gap, error), rare, key=lambda pair: pair[0] / pair[1])
    p_value = min(1.0, 4 * len(real.features) * math.exp(-((gap / error) ** 2) / 2))
    low, high = max(0.0, gap - Z95 * error), min(1.0, gap + Z95 * error)
    largest_by_chance = error * math.sqrt(2 * math.log(1 + len(real.features)))
    return Estimate(gap, low, high, min(1.0, largest_by_chance), p_value)


def _gap_in_rare_labels(
    both: Table, real: Table, holdout: Table, name: str, rng: np.random.Generator
) -> float:
    """Each may be rare and yet all of them differ, as where a holdout is of other clinics.

    Half of the people show which labels are commoner in the source, and the others by how much.
    """
    values = counted(both, both, name)[0]

    def shares(table: Table) -> Floats:
        half = rng.integers(2, size=table.person.max() + 1)[table.person]
        cells = 2 * (row_places(values, both, table, name).astype(int) + 1) + half
        rows = np.bincount(cells, minlength=2 * len(values) + 2).reshape(-1, 2)
        return np.asarray(rows / rows.sum(axis=0).clip(1))

    excess = shares(real) - shares(holdout)
    return float(excess[excess[:, ::-1] > 0].sum() / 2)


def _effective_people(table: Table) -> float:
    """Kish's effective sample size: fewer than the people, where a few have most of the rows."""
    rows = np.unique(table.person, return_counts=True)[1].astype(float)
    return float(rows.sum() ** 2 / (rows @ rows)) if len(rows) else 1.0

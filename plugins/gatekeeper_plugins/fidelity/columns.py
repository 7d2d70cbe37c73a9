"""What the fidelity metrics share: which columns can be compared, and which are at fault."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gatekeeper.plugin import (
    Estimate,
    Ints,
    Lack,
    Mask,
    Table,
    TableStudy,
    UnmeasurableError,
    shared,
)
from gatekeeper_plugins.statistics.half_samples import HalfSamples

FEWEST_PEOPLE = 30  # in each table; with fewer, nearly any release would pass
FEWEST_FILLED = 10  # people with a value in a column, for its distribution to be compared


def require_evidence(study: TableStudy) -> None:
    if not study.real.features:
        raise UnmeasurableError(Lack.SUBJECT, "There is no column of numbers, dates or labels.")
    real, release = study.real.people, study.release.people
    if min(real, release) < FEWEST_PEOPLE:
        # Most exports have a rare table, such as deaths. The rule `children` judges its size.
        if study.real.schema.parent and (real < FEWEST_PEOPLE or release >= real / 2):
            raise UnmeasurableError(Lack.SUBJECT, "Too few people have a row in this table.")
        reason = f"Fidelity needs {FEWEST_PEOPLE} people in the source and in the release."
        raise UnmeasurableError(Lack.EVIDENCE, reason)


@shared
def halving(real: Table, release: Table, seed: int) -> HalfSamples:
    return HalfSamples.of(real.person, release.person, seed)


def filled(table: Table, name: str) -> Mask:
    return np.asarray(~np.isnan(table.amounts(name)))


def rows_of_each(table: Table, chosen: Mask) -> Ints:
    """How many of the chosen rows each person has, for those who have any."""
    if table.people == len(table):
        return np.ones(np.count_nonzero(chosen), np.int64)
    return np.bincount(pd.factorize(table.person[chosen])[0])


def effective_size(table: Table, name: str) -> float:
    """Kish's size, were each person's rows all alike. With one row each, the number of values."""
    rows = rows_of_each(table, filled(table, name))
    return float(rows.sum() ** 2 / np.square(rows).sum())


def at_fault(by: Mapping[str, Estimate]) -> tuple[str, ...]:
    """The few parts that are clearly further off than real data would be, worst first."""
    excess = {name: (e.low or 0.0) - (e.reference or 0.0) for name, e in by.items()}
    worst, *others = sorted(excess, key=excess.__getitem__, reverse=True)[:5]
    return (worst, *(name for name in others if excess[name] > max(0, excess[worst] / 2)))


def comparable(real: Table, release: Table, names: list[str]) -> list[str]:
    def people(table: Table, name: str) -> int:
        return len(rows_of_each(table, filled(table, name)))

    return [n for n in names if min(people(real, n), people(release, n)) >= FEWEST_FILLED]

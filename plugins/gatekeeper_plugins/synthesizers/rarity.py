"""Keep out of a release every value that fewer than three people have.

Three, since one person entered twice looks like two.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gatekeeper.plugin import Floats, Table, shared
from gatekeeper_plugins.synthesizers.smoothing import NEIGHBOURS, Smoother

FEWEST = 3
_SCALE_POINTS = 12  # a numeric column with no more values than this is a scale, with none between


def conceal(real: Table, column: str, drawn: Floats, rng: np.random.Generator) -> Floats:
    """The drawn values, with each rare one replaced by a harmless one nearby."""
    census, kind, values = _census(real, column), real.columns[column], drawn.copy()
    rare = np.flatnonzero(pd.Series(drawn).isin(census.rare))
    if not len(rare):
        return values
    movable = rare[~np.isin(drawn[rare], kind.codes)]
    common = census.common[~np.isin(census.common, kind.codes)]
    values[rare] = np.nan
    if kind.is_numeric and (len(census.rare) + len(common) > _SCALE_POINTS or not len(common)):
        values[movable] = _smoother(real, column).near(drawn[movable], rng)
    elif len(common):
        values[movable] = _neighbours(common, drawn[movable], rng)
    # What has no harmless neighbour takes another synthetic row's value, or else stays blank.
    lost = rare[np.isnan(values[rare])]
    if 0 < len(lost) < len(values):
        values[lost] = rng.choice(np.delete(values, lost), len(lost))
    return values


@dataclass(frozen=True, repr=False)
class _Census:
    rare: Floats
    common: Floats


@shared
def _census(real: Table, column: str) -> _Census:
    held = real.values(column)
    if real.people < len(real):
        held = held[~pd.DataFrame({"value": held, "person": real.person}).duplicated()]
    values, people = np.unique(held[~np.isnan(held)], return_counts=True)
    return _Census(values[people < FEWEST], values[people >= FEWEST])


def _neighbours(common: Floats, rare: Floats, rng: np.random.Generator) -> Floats:
    """Labels are in the order of the alphabet, which in a coding system follows their meaning."""
    place = np.searchsorted(common, rare)
    low, high = np.maximum(place - NEIGHBOURS, 0), np.minimum(place + NEIGHBOURS, len(common))
    return common[rng.integers(low, high)]


@shared
def _smoother(real: Table, column: str) -> Smoother:
    """Its range ends at the third lowest person and the third highest, so it hides outliers."""
    amounts = real.amounts(column)
    order = np.argsort(amounts)[: np.count_nonzero(~np.isnan(amounts))]
    ascending, people = amounts[order], pd.Series(real.person[order])
    firsts, lasts = ascending[~people.duplicated()], ascending[~people.duplicated(keep="last")]
    low, high = (firsts[FEWEST - 1], lasts[-FEWEST]) if len(firsts) >= FEWEST else (np.inf, 0)
    knots = pd.unique(ascending[(low <= ascending) & (ascending <= high)])
    census = _census(real, column)
    return Smoother.of(real.columns[column], knots, census.rare, census.common)

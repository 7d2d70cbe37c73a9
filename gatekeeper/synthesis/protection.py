"""Make every value that is written depend on many people, whatever the size of the release."""

import numpy as np
import pandas as pd

from gatekeeper.data.inference.cells.times import TimeNotation
from gatekeeper.data.schema import ColumnType
from gatekeeper.data.shared import shared
from gatekeeper.data.table import Floats, Ints, Mask, Table
from gatekeeper.synthesis.amounts import Amounts, FloatingAmounts, numbers_like
from gatekeeper.synthesis.census import FEWEST, ValueCounts
from gatekeeper.synthesis.dates import CLOCK_GRAINS, Dates
from gatekeeper.synthesis.labels import has_many_labels


def protect(real: Table, column: str, drawn: Floats, rng: np.random.Generator) -> Floats:
    """The drawn values, in the form that `Table.values` gives, made safe to write.

    A value that many people share stays. Any other amount is redrawn nearby, and a rare label,
    code or blank gives way to a common one. The work on `real` is done once, however often it is
    called. A column with very many labels is left to `labels.generalised`.
    """
    values, kind = drawn.copy(), real.columns[column]
    rare = np.flatnonzero(is_rare(real, column, drawn))
    if len(rare):
        common = _common(real, column)
        values[rare] = rng.choice(common, len(rare)) if len(common) else np.nan
    if kind.is_numeric and len(real):
        is_amount = ~np.isnan(values) & ~np.isin(values, kind.codes)
        values[is_amount] = _amounts(real, column).near(values[is_amount], rng)
    return values


def is_rare(real: Table, column: str, drawn: Floats) -> Mask:
    """Which are a label, a code or a blank that too few people have."""
    rare = _rare(real, column)
    return np.asarray(pd.Series(drawn).isin(rare)) if len(rare) else np.zeros(len(drawn), bool)


@shared
def _rare(real: Table, column: str) -> Floats:
    kind, values = real.columns[column], real.values(column)
    if kind.is_numeric:
        # All amounts count as one label. If too few people have one, `_amounts` gives blanks.
        values = np.where(np.isnan(values) | np.isin(values, kind.codes), values, np.inf)
    census = ValueCounts.of(np.where(np.isnan(values), -np.inf, values), _person(real))
    rare = census.values[(census.people < min(FEWEST, real.people)) & (census.values < np.inf)]
    if has_many_labels(real, column):
        rare = rare[rare == -np.inf]
    return np.where(rare == -np.inf, np.nan, rare)


@shared
def _common(real: Table, column: str) -> Floats:
    return real.values(column)[~is_rare(real, column, real.values(column))]


@shared
def _amounts(real: Table, column: str) -> Amounts | FloatingAmounts | Dates:
    amounts, kind, person = real.amounts(column), real.columns[column], _person(real)
    known = ~np.isnan(amounts)
    amounts, person = amounts[known], None if person is None else person[known]
    if real.people < FEWEST and known.all() and np.ptp(amounts) == 0:
        amounts, person = amounts[:1].repeat(FEWEST), None  # a constant describes no one
    if kind.type is ColumnType.DATE:
        return Dates.of(amounts, person)
    if isinstance(kind.form.notation, TimeNotation) and kind.decimals == 0:
        return Amounts.of(amounts, person, 1, CLOCK_GRAINS)
    return numbers_like(amounts, person, kind.decimals)


def _person(real: Table) -> Ints | None:
    return real.person if real.people < len(real) else None

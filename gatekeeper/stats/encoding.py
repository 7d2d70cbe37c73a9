"""Columns as cells or as numbers for a model, on scales that the real table sets."""

from collections.abc import Sequence

import numpy as np

from gatekeeper.data.shared import shared
from gatekeeper.data.table import BLANK, Floats, Ints, Table

FAR = 1e6  # standard deviations; nothing is further, so no square overflows


def commonest(real: Table, table: Table, name: str, keep: int) -> Ints:
    """The rank of each row's value among the real table's `keep` commonest ones.

    All other values share the next rank, and a blank is BLANK.
    """
    top, (values, places) = _by_frequency(real, name)[:keep], table.distinct(name)
    ranks = np.where(np.isnan(values), BLANK, len(top))
    for rank, value in enumerate(top):
        ranks[values == value] = rank
    return ranks.take(places)


def quantile_edges(values: Floats, bins: int) -> Floats:
    """The distinct edges of up to `bins` bins of about equal counts, both ends included.

    NaN is left out, and without a number there is no edge.
    """
    known = _filled(values)
    return np.unique(np.quantile(known, np.linspace(0, 1, bins + 1))) if len(known) else known


def standardised(real: Table, table: Table, name: str) -> Floats:
    """Amounts in real standard deviations from the real mean; NaN for blanks and codes."""
    return in_deviations(real, name, table.amounts(name))


def in_deviations(real: Table, name: str, amounts: Floats) -> Floats:
    unit, centre, spread = _scale(real, name)
    with np.errstate(over="ignore"):
        return np.asarray(((amounts / unit - centre) / spread).clip(-FAR, FAR))


def terms(real: Table, table: Table, name: str, labels: int = 12, *, blanks: bool = True) -> Floats:
    """One column's terms in a linear model, as rows by terms, without NaN.

    An amount is standardised. A label is a flag, but for the commonest, which is the baseline.
    With `blanks`, so are the blanks and codes of a column that has any in the real table.
    """
    if real.columns[name].is_numeric:
        amounts = standardised(real, table, name)
        flags = [np.isnan(amounts)] if blanks and np.isnan(real.amounts(name)).any() else []
        return np.column_stack([np.nan_to_num(amounts), *flags])
    ranks = list(range(1, min(len(_by_frequency(real, name)), labels + 1)))
    ranks += [BLANK] if blanks and (real.labels(name) == BLANK).any() else []
    return np.equal.outer(commonest(real, table, name, labels), ranks).astype(float)


def model_matrix(real: Table, table: Table, names: Sequence[str]) -> Floats:
    """Every named column's terms side by side. It has at least one, which may be all zeros."""
    matrix = np.hstack([terms(real, table, name) for name in names])
    return matrix if matrix.shape[1] else np.zeros((len(table), 1))


@shared
def _by_frequency(real: Table, name: str) -> Floats:
    values, places = real.distinct(name)
    return _filled(values[np.argsort(-np.bincount(places), kind="stable")])


@shared
def _scale(real: Table, name: str) -> tuple[float, float, float]:
    """The largest amount, and the mean and standard deviation in units of it."""
    known = _filled(real.amounts(name))
    if not known.any():
        return 1.0, 0.0, 1.0
    unit = np.abs(known).max()
    return unit, (known / unit).mean(), (known / unit).std() or 1.0


def _filled(values: Floats) -> Floats:
    return values[~np.isnan(values)]

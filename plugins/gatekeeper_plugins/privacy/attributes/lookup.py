"""An attacker who knows some columns of a person looks up the most similar synthetic rows."""

import numpy as np
import pandas as pd

from gatekeeper.plugin import ColumnType, Ints, Mask, Role, Table, shared
from gatekeeper.stats.search import by_gower, nearest
from gatekeeper_plugins.privacy.attributes.targets import Targets, cells_of

NEIGHBOURS = 10
TOLERANCE = 0.05
_DAYS_IN_YEAR = 365.25

Names = tuple[str, ...]


def with_role(table: Table, role: Role) -> Names:
    return tuple(name for name in table.features if table.columns[name].role is role)


def without(table: Table, names: Names) -> Names:
    return tuple(name for name in table.features if name not in names)


def secrets_of(table: Table, known: Names) -> Names:
    """The sensitive columns, or all others where the schema marks none."""
    secrets = with_role(table, Role.SENSITIVE) or table.features
    return tuple(name for name in secrets if name not in known)


def halves(table: Table) -> tuple[Names, Names]:
    """The quasi-identifiers and the rest; failing that, alternate columns."""
    first = with_role(table, Role.QUASI_IDENTIFIER)
    if not (first and without(table, first)):
        first = tuple(table.features[::2])
    return first, without(table, first)


@shared
def look_up(targets: Targets, release: Table, known: Names, neighbours: int) -> Ints:
    """Each target's nearest rows of the release, by Gower distance on the known columns.

    People who are alike in those columns are looked up once.
    """
    alike = pd.factorize(cells_of(targets, release).key(known)[: len(targets.table)])[0]
    one_of_each = np.empty(alike.max() + 1, np.int64)
    one_of_each[alike] = np.arange(len(alike))
    people, rows = (by_gower(targets.table, table, known) for table in (targets.table, release))
    found = nearest(people.take(one_of_each), rows, min(neighbours, len(release))).rows
    return found[alike]


def is_right(targets: Targets, release: Table, rows: Ints, secret: str, tolerance: float) -> Mask:
    """Whether each target's secret is that of their row. The release's rows follow the targets."""
    cells = cells_of(targets, release)
    column = cells.names.index(secret)
    ranks = cells.ranks[column, : len(rows)], cells.ranks[column, rows]
    if not len(amounts := cells.amounts[column]):
        return np.asarray(ranks[0] == ranks[1])
    truth, guess = (np.append(amounts, np.nan).take(own, mode="clip") for own in ranks)
    is_date = release.columns[secret].type is ColumnType.DATE
    near = np.abs(guess - truth) <= tolerance * (_DAYS_IN_YEAR if is_date else abs(guess))
    return np.asarray(near | (ranks[0] == ranks[1]))

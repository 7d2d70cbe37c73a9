"""An attacker who knows some columns of a person looks up the most similar synthetic rows."""

from gatekeeper.data.schema import Role
from gatekeeper.data.table import stack
from gatekeeper.model.study import seeded
from gatekeeper.plugin import Ints, Table, TableStudy, shared
from gatekeeper.stats.search import by_gower, nearest
from gatekeeper_plugins.privacy.attributes.closest import require_features
from gatekeeper_plugins.privacy.attributes.risk import control_of
from gatekeeper_plugins.statistics.sampling import one_row_each

NEIGHBOURS = 10

Names = tuple[str, ...]


def with_role(table: Table, role: Role) -> Names:
    return tuple(name for name in table.features if table.columns[name].role is role)


def without(table: Table, names: Names) -> Names:
    return tuple(name for name in table.features if name not in names)


def halves(table: Table) -> tuple[Names, Names]:
    """The quasi-identifiers and the rest; failing that, alternate columns."""
    first = with_role(table, Role.QUASI_IDENTIFIER)
    if not (first and without(table, first)):
        first = tuple(table.features[::2])
    return first, without(table, first)


def targets_of(study: TableStudy) -> Table:
    """One row of every person: the source's people, then the holdout's."""
    require_features(study, 2)
    return _targets(study.real, control_of(study), study.seed)


@shared
def _targets(real: Table, holdout: Table, seed: int) -> Table:
    sides = (side.select(real.features) for side in (real, holdout))
    return stack([one_row_each(side, side.people, seeded(seed, "targets")) for side in sides])


@shared
def look_up(targets: Table, release: Table, known: Names, neighbours: int) -> Ints:
    """Each target's nearest rows of the release, by Gower distance on the known columns."""
    people, rows = (by_gower(targets, table, known) for table in (targets, release))
    return nearest(people, rows, min(neighbours, len(release))).rows

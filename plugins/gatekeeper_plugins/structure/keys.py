"""Do the release's keys and links hold as well as the source's?"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import betainc

from gatekeeper.data.links import faulty_keys, key_part
from gatekeeper.data.schema import listed
from gatekeeper.plugin import (
    Dataset,
    DatasetMetric,
    Estimate,
    Finding,
    Group,
    Lack,
    Mask,
    Measure,
    Measurement,
    Study,
    Table,
    Unavailable,
    Unit,
)
from gatekeeper.stats.intervals import wilson
from gatekeeper_plugins.longitudinal.histories import required_shapes
from gatekeeper_plugins.longitudinal.shapes import parent_of

BAD_KEYS = Measure(
    "keys.repeated",
    "Keys that are repeated or blank",
    "The share of a table’s rows whose key is blank, or is another row’s too.",
    Group.STRUCTURE,
    "lower",
    unit=Unit.SHARE,
    breach="A key does not name one row, so tables that are joined on it give wrong answers.",
    advice="Give every row a fresh key of its own.",
    term="primary key violations",
)
ORPHANS = Measure(
    "links.orphans",
    "Rows without a parent",
    "The share of a table’s rows that point at no row of its parent table.",
    Group.STRUCTURE,
    "lower",
    unit=Unit.SHARE,
    upheld="The tables link up as the source’s do.",
    breach="More rows belong to nobody than in the source.",
    advice="Make the parents first, and give every child the key of one of them.",
    term="referential integrity",
)


class Structure(DatasetMetric):
    """Counts the rows whose key is blank or repeated, and those without a parent, beside the
    source's own. Where the source has none, one is too many.
    """

    name = "structure"
    measures = (BAD_KEYS, ORPHANS)

    def measure(self, study: Study) -> Iterator[Finding]:
        required_shapes(study)
        tables = study.real.tables.values()
        keyed = [table for table in tables if _has_key(table)]
        yield from _compared(study, BAD_KEYS, keyed, _bad_keys, "No table has a key.")
        linked = [table for table in tables if parent_of(study.real, table)]
        yield from _compared(study, ORPHANS, linked, _orphans, "No table has a parent.")


def _has_key(table: Table) -> bool:
    return bool(table.schema.key) and set(listed(table.schema.key)) <= table.columns.keys()


def _bad_keys(dataset: Dataset, name: str) -> Mask:
    table = dataset.tables[name]
    return faulty_keys([key_part(table, column) for column in listed(table.schema.key)])


def _orphans(dataset: Dataset, name: str) -> Mask:
    return dataset.parent_rows(name) < 0


def _compared(
    study: Study,
    measure: Measure,
    tables: list[Table],
    faults: Callable[[Dataset, str], Mask],
    otherwise: str,
) -> Iterator[Finding]:
    if not tables:
        yield Unavailable(measure, Lack.SUBJECT, otherwise)
    for table in tables:
        ours, theirs = faults(study.source, table.name), faults(study.release, table.name)
        yield Measurement(measure, _estimate(table, ours, theirs), table=table.name)


def _estimate(real: Table, ours: Mask, theirs: Mask) -> Estimate:
    """The test counts clumps, since one lost parent leaves all its children orphans."""
    found, rows = int(theirs.sum()), max(len(theirs), 1)
    people = len(np.unique(real.person[ours]))
    p_value = float(not found)
    if people and found:
        each = np.bincount(real.person[ours])
        clump = np.square(each).sum() / each.sum()
        p_value = float(betainc(found / clump, ours.sum() / clump + 1, rows / (rows + len(ours))))
    reference = ours.sum() / max(len(ours), 1)
    return Estimate(found / rows, *wilson(found, rows), reference, p_value, people, real.people)

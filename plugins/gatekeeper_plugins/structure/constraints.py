"""Rows that could not be real: they break a rule that the real data keeps."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gatekeeper.plugin import (
    ColumnType,
    Dataset,
    DatasetMetric,
    Diagnosis,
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
from gatekeeper.plugin.links import can_follow, with_ancestors
from gatekeeper.plugin.schema import disagrees, parse
from gatekeeper.plugin.synthesis import RowConstraint
from gatekeeper.stats import wilson
from gatekeeper_plugins.structure.keys import orphans

ANY = "all checks together"

VIOLATIONS = Measure(
    "constraints.violations",
    "Impossible rows",
    "The share of synthetic rows that break a constraint, a formula, a column’s type or a link.",
    Group.STRUCTURE,
    "lower",
    unit=Unit.SHARE,
    breach="The release holds rows that could not occur in the real data.",
    advice="Round whole numbers, work derived columns out last, and apply the constraints.",
    term="constraint violations",
)

Check = tuple[str, tuple[str, ...]]  # its name, and the columns that it reads


class Constraints(DatasetMetric):
    """Every row is held against the schema's constraints, formulas and links, and against its
    columns' types. A condition that a blank leaves undecided is not broken. The reference is the
    real table's own share.
    """

    name = "constraints"
    measures = (VIOLATIONS,)

    def measure(self, study: Study) -> Iterator[Finding]:
        for name, release in study.release.tables.items():
            if len(release) and len(study.real.tables[name]):
                yield _measurement(study, name)
            else:
                yield Unavailable(VIOLATIONS, Lack.SUBJECT, "The table has no rows.", name)


def _measurement(study: Study, name: str) -> Measurement:
    real, release = study.real.tables[name], study.release.tables[name]
    ours, theirs = (dict(_broken(dataset, name)) for dataset in (study.real, study.release))
    by = {ANY: _share(real, _any(real, ours), release, _any(release, theirs))}
    broken = sorted(
        (check for check in theirs if theirs[check].any()), key=lambda c: -theirs[c].sum()
    )
    by |= {check[0]: _share(real, ours[check], release, theirs[check]) for check in broken}
    columns = tuple(dict.fromkeys(column for _, reads in broken for column in reads))[:8]
    diagnosis = Diagnosis("", columns, VIOLATIONS.advice)
    return Measurement(VIOLATIONS, by[ANY], by, diagnosis=diagnosis, table=name)


def _broken(dataset: Dataset, name: str) -> Iterator[tuple[Check, Mask]]:
    """Checks on columns that the release lacks are left out."""
    table = dataset.tables[name]
    joined = with_ancestors(dataset, name) if table.schema.constraints else table
    for number, constraint in enumerate(table.schema.constraints, 1):
        texts = filter(None, (constraint.when, constraint.then))
        reads = tuple(column for text in texts for column in parse(text).columns)
        if set(reads) <= set(joined.columns):
            own = tuple(column for column in reads if column in table.columns)
            yield (f"constraint {number}", own), RowConstraint.of(constraint).is_broken(joined)
    for column, formula in table.schema.derived.items():
        if {column, *parse(formula).columns} <= set(table.columns):
            yield (f"formula of {column}", (column,)), disagrees(table, column)
    for column in table.features:
        yield (f"type of {column}", (column,)), _misfits(table, column)
    if (link := table.schema.parent) and can_follow(dataset.tables, name, link):
        yield (f"link to {link.table}", link.columns), orphans(dataset, name)


def _misfits(table: Table, name: str) -> Mask:
    wrong = table.frame.index.isin(table.misfits[name].index if name in table.misfits else ())
    if table.columns[name].type is ColumnType.INTEGER:
        wrong |= table.amounts(name) % 1 > 0
    return wrong


def _any(table: Table, broken: dict[Check, Mask]) -> Mask:
    return np.asarray(np.any([np.zeros(len(table), bool), *broken.values()], axis=0))


def _share(real: Table, ours: Mask, release: Table, theirs: Mask) -> Estimate:
    share = float(theirs.mean())
    low, high = wilson(share * release.people, release.people)
    people = len(pd.unique(release.person[theirs]))
    return Estimate(share, low, high, float(ours.mean()), people=people, out_of=release.people)

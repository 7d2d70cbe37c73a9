"""Do the release's keys and links hold as well as the source's?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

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
from gatekeeper.plugin.links import (
    NO_ROW,
    ForeignKey,
    Names,
    ancestry,
    can_follow,
    faulty_keys,
    has_columns,
    is_filled,
    is_turned,
    key_part,
    listed,
)
from gatekeeper_plugins.longitudinal.shapes import parent_of, shapes
from gatekeeper_plugins.structure.excess import Faults, fault_share

_PARTIAL = 0.05  # of the source's own keys: a lookup table that lacks more is only an excerpt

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
    "The share of a table’s rows that belong to no one, or point at a row that is not there or is "
    "another person’s.",
    Group.STRUCTURE,
    "lower",
    unit=Unit.SHARE,
    upheld="The tables link up as the source’s do.",
    breach="More rows belong to nobody than in the source.",
    advice="Make the parents first, and give every child the key of one of them.",
    term="referential integrity",
)


class Structure(DatasetMetric):
    """Counts the rows whose key is blank or repeated, and those whose foreign key leads nowhere or
    to another person, beside the source's own. Where the source has none, one is too many.
    """

    name = "structure"
    measures = (BAD_KEYS, ORPHANS)

    def measure(self, study: Study) -> Iterator[Finding]:
        is_linked = study.source.has_several_tables or shapes(study.real)
        keyed = [name for name, table in study.real.tables.items() if is_linked and _has_key(table)]
        for name in keyed:
            sides = (_bad_keys(side.tables[name]) for side in (study.source, study.release))
            yield Measurement(
                BAD_KEYS,
                _strictly(fault_share(*sides), study.real.tables[name].schema.key),
                table=name,
            )
        linked = {name: by for name in study.real.tables if (by := dict(_links(study, name)))}
        for name, by in linked.items():
            worst = min(by.values(), key=lambda share: (share.p_value, -share.value))
            yield Measurement(ORPHANS, worst, by if len(by) > 1 else {}, table=name)
        if not keyed:
            yield Unavailable(BAD_KEYS, Lack.SUBJECT, "No linked table has a key.")
        if not linked:
            yield Unavailable(ORPHANS, Lack.SUBJECT, "No table has a parent.")


def _has_key(table: Table) -> bool:
    return bool(table.schema.key) and set(listed(table.schema.key)) <= table.columns.keys()


def _bad_keys(table: Table) -> Faults:
    return table.person, faulty_keys([key_part(table, name) for name in listed(table.schema.key)])


def _strictly(share: Estimate, key: Names | None) -> Estimate:
    """A composite key may hold in the source by luck, so there chance is allowed for."""
    is_new = share.value and not share.reference and isinstance(key, str)
    return replace(share, p_value=0.0) if is_new else share


def _links(study: Study, name: str) -> Iterator[tuple[str, Estimate]]:
    table, sides = study.real.tables[name], (study.source, study.release)

    def share(faults: Iterator[Mask]) -> Estimate:
        return fault_share(*zip((side.tables[name].person for side in sides), faults, strict=True))

    if table.schema.parent and parent_of(study.real, table):
        orphaned = share(orphans(side, name) for side in sides)
        yield (
            _title(table.schema.parent),
            _strictly(orphaned, table.schema.parent.column),
        )
    for link in table.schema.references:
        if can_follow(study.release.tables, name, link):
            broken = share(_misleads(side, name, link) for side in sides)
            # One side of a split points at people on the other, as many as there are.
            if link.same_person or not broken.reference:
                yield _title(link), _strictly(broken, link.column)
        elif len(study.source.lookups.get(link.table, ())) and has_columns(table, link):
            lookups = (side.lookups.get(link.table, sides[0].lookups[link.table]) for side in sides)
            lacking = (
                lookup.lacks(side.tables[name], link)
                for lookup, side in zip(lookups, sides, strict=True)
            )
            if ((missing := share(lacking)).reference or 0) <= _PARTIAL:
                yield _title(link), missing


def _title(link: ForeignKey) -> str:
    return f"{', '.join(link.columns)} to {link.table}"


def orphans(dataset: Dataset, name: str) -> Mask:
    """A row may leave its parent blank, if another of its keys says whose it is."""
    table = dataset.tables[name]
    link, lost = table.schema.parent, dataset.parent_rows(name) == NO_ROW
    if link is None or not lost.any() or not can_follow(dataset.tables, name, link):
        return np.asarray(lost)
    return np.asarray(lost & (is_filled(table, link) | ~np.isin(table.person, dataset.root.person)))


def _misleads(dataset: Dataset, name: str, link: ForeignKey) -> Mask:
    table, rows = dataset.tables[name], dataset.linked_rows(name, link)
    wrong = is_filled(table, link) & (rows == NO_ROW)
    if link.same_person and not is_turned(dataset.tables, link.table):
        found = rows != NO_ROW
        owner = np.append(dataset.tables[link.table].person, NO_ROW)
        wrong |= found & (owner[rows] != table.person)
    return np.asarray(wrong | _elsewhere(dataset, name, link))


def _elsewhere(dataset: Dataset, name: str, link: ForeignKey) -> Mask:
    """Whether a key to an ancestor names another row than the row's parent leads to."""
    rows = dataset.linked_rows(name, link)
    if link.key or not link.same_person or link.table not in ancestry(dataset.tables, name):
        return np.zeros(len(rows), dtype=bool)
    due = dataset.ancestor_rows(name, link.table)
    return np.asarray((rows != due) & (rows != NO_ROW) & (due != NO_ROW))

"""Find the foreign keys that nothing declares, from names and from values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations

import numpy as np

from gatekeeper.data.inference.cells.labels import labels_of
from gatekeeper.data.inference.cells.text import BLANK_WORDS
from gatekeeper.data.inference.model import vocabulary
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.links import (
    NO_ROW,
    KeyPart,
    faulty_keys,
    has_label,
    key_numbers,
    matching_rows,
)
from gatekeeper.data.names import compact, names_a_code, names_a_person
from gatekeeper.data.schema import TableSchema, listed
from gatekeeper.data.table import Ints

MOST_FOUND = 0.8  # of a column's values must be keys, where its name leaves any doubt

# How well a column's name fits: `patient_id`, `donor_patient_id`, `partner`.
EXACT, QUALIFIED, UNNAMED = 2, 1, 0


def parts_of(sheet: Sheet, columns: Sequence[str]) -> list[KeyPart]:
    labels = (labels_of(sheet.columns[column]).without(BLANK_WORDS) for column in columns)
    return [(own.names, own.rows) for own in labels]


def is_unique(sheet: Sheet, columns: Sequence[str]) -> bool:
    parts = parts_of(sheet, columns)
    if len(parts) == 1:
        return len(parts[0][0]) == len(sheet)
    return not faulty_keys(parts).any()


@dataclass(frozen=True, eq=False, repr=False)
class Link:
    """A foreign key, with the evidence for it."""

    sheets: Mapping[str, Sheet]
    table: str
    columns: tuple[str, ...]
    target: str
    key: tuple[str, ...]
    when: tuple[str, str] | None = None

    @cached_property
    def rows(self) -> Ints:
        """The row that each row points at, or NO_ROW."""
        own = parts_of(self.sheets[self.table], self.columns)
        rows = matching_rows(own, parts_of(self.sheets[self.target], self.key))
        if self.when:
            (cells,) = parts_of(self.sheets[self.table], self.when[:1])
            rows[~has_label(cells, self.when[1])] = NO_ROW
        return rows

    @cached_property
    def coverage(self) -> float:
        return float((self.rows != NO_ROW).mean())

    @cached_property
    def found(self) -> float:
        """The share of its cells that are keys, or of its distinct values if that is more."""
        cells = key_numbers(parts_of(self.sheets[self.table], self.columns))
        hits, filled = cells[self.rows != NO_ROW], cells[cells >= 0]
        if len(hits) in (0, len(filled)):
            return float(len(hits) > 0)
        return max(len(hits) / len(filled), len(np.unique(hits)) / len(np.unique(filled)))

    @cached_property
    def is_one_to_one(self) -> bool:
        return is_unique(self.sheets[self.table], self.columns)

    @cached_property
    def naming(self) -> int:
        return min(_naming(c, self.target, k) for c, k in zip(self.columns, self.key, strict=True))


def _naming(column: str, target: str, key: str) -> int:
    own, wanted = compact(column), compact(key)
    endings = ("", wanted, "id") if vocabulary.names_a_key(key) else (wanted,)
    names = {stem + ending for stem in vocabulary.stems(target) for ending in endings}
    if own == wanted or own in names:
        return EXACT
    longer = names if vocabulary.is_generic(key) else {wanted, *names}
    return QUALIFIED if own.endswith(tuple(name for name in longer if len(name) > 3)) else UNNAMED


def candidate_keys(name: str, sheet: Sheet, schema: TableSchema) -> list[str]:
    """The columns that may be a table's key, going by their names."""
    first, stems = next(iter(sheet.columns)), vocabulary.stems(name)
    named = (
        column
        for column in sheet.columns
        if vocabulary.names_a_key(column) or names_a_code(column) or column == first
        or compact(column) in stems
    )  # fmt: skip
    declared = listed(schema.key) if isinstance(schema.key, str) else ()
    return [c for c in dict.fromkeys([*declared, *named]) if not vocabulary.names_a_row_number(c)]


def named_links(
    sheets: Mapping[str, Sheet], schemas: Mapping[str, TableSchema], people: str | None
) -> list[Link]:
    """For each column that is named after a key and holds its values, the likeliest such key."""
    links = [link for target in sheets for link in _to(target, sheets, schemas)]

    def claim(table: str, key: tuple[str, ...]) -> tuple[object, ...]:
        """Of two tables that each hold a key once, the one with the better claim is the target."""
        stems = tuple(vocabulary.stems(table))
        is_people = vocabulary.names_patients(table), vocabulary.names_people(table)
        is_own = compact(key[0]).startswith(stems), key == listed(schemas[table].key)
        has_traits = any(map(vocabulary.names_a_trait, sheets[table].columns))
        return table == people, *is_own, *is_people, len(sheets[table]), has_traits, table

    best: dict[tuple[str, tuple[str, ...]], Link] = {}
    for link in sorted(
        links, key=lambda x: (x.naming, x.found >= MOST_FOUND, claim(x.target, x.key))
    ):
        is_mutual = link.is_one_to_one and compact(link.columns[0]) == compact(link.key[0])
        if not is_mutual or claim(link.target, link.key) > claim(link.table, link.columns):
            best[link.table, link.columns] = link
    return _without_accidents(list(best.values()))


def _without_accidents(links: list[Link]) -> list[Link]:
    """A weak link stands if its name is a foreign key's elsewhere, or its table has no other."""
    firm = [link for link in links if not _is_weak(link)]
    linked = {name for link in firm for name in (link.table, link.target)}
    names = {compact(x.columns[0]) for x in firm if not vocabulary.is_generic(x.columns[0])}
    return [
        x for x in links if x in firm or x.table not in linked or compact(x.columns[0]) in names
    ]


def _to(
    target: str, sheets: Mapping[str, Sheet], schemas: Mapping[str, TableSchema]
) -> Iterator[Link]:
    for key in candidate_keys(target, sheets[target], schemas[target]):
        for table, sheet in sheets.items():
            taken = {column for own in schemas[table].foreign_keys for column in own.columns}
            for column in (c for c in sheet.columns if c not in taken):
                link = Link(sheets, table, (column,), target, (key,))
                is_named = link.naming == QUALIFIED or (link.naming == EXACT and table != target)
                # The table of people may list someone twice.
                is_key = vocabulary.names_patients(target) and names_a_person(key)
                if is_named and (is_key or is_unique(sheets[target], [key])) and _holds(link):
                    yield link


def _holds(link: Link) -> bool:
    """`patient_id` needs only a few values that are found. Any other name needs most."""
    column = link.columns[0]
    is_plain = link.naming == EXACT and vocabulary.names_a_key(column)
    if is_plain and not vocabulary.is_generic(column) and not _is_weak(link):
        return link.found > 0
    if _is_weak(link) and vocabulary.names_a_lookup(link.table):
        return False
    return link.found >= MOST_FOUND


def _is_weak(link: Link) -> bool:
    """Two tables that each number their own rows overlap without being linked."""
    column = link.columns[0]
    is_named = compact(column).startswith(tuple(vocabulary.stems(link.target)))
    is_specific = is_named or (names_a_person(column) and not vocabulary.is_generic(column))
    return not is_specific and compact(column) == compact(link.key[0]) and link.is_one_to_one


def composite_links(sheets: Mapping[str, Sheet], links: Sequence[Link]) -> list[Link]:
    """Such as results that point at a visit by `patient_id` and `visit_no`, or diagnoses that
    point at a vocabulary by `icd_code` and `icd_version`."""
    linked = {pair for x in links for pair in permutations((x.table, x.target))}
    found = [
        link
        for table, target in permutations(sheets, 2)
        if (table, target) not in linked
        and (link := next(_composites(sheets, table, target, links), None))
    ]

    def claim(table: str, link: Link) -> tuple[object, ...]:
        stems = tuple(vocabulary.stems(table))
        return any(compact(c).startswith(stems) for c in link.key[1:]), len(sheets[table]), table

    best: dict[tuple[str, tuple[str, ...]], Link] = {}
    for link in sorted(found, key=lambda x: claim(x.target, x)):
        if not link.is_one_to_one or claim(link.target, link) > claim(link.table, link):
            best[link.table, link.columns] = link
    return list(best.values())


def _composites(
    sheets: Mapping[str, Sheet], table: str, target: str, links: Sequence[Link]
) -> Iterator[Link]:
    own = {compact(column): column for column in sheets[table].columns}
    common = [column for column in sheets[target].columns if compact(column) in own]
    foreign = {column for link in links if link.table == target for column in link.columns}
    if vocabulary.names_a_lookup(target):
        firsts, rest = [*filter(names_a_code, common)], common
    else:
        firsts = [column for column in common if column in foreign]
        rest = [c for c in common if c not in foreign and vocabulary.names_a_sequence(c)]
    rest = [column for column in rest if not vocabulary.is_generic(column)][:6]
    rest = [column for column in rest if not is_unique(sheets[target], [column])]
    for others in (*combinations(rest, 1), *combinations(rest, 2)):
        for key in ((first, *others) for first in firsts if first not in others):
            link = Link(sheets, table, tuple(own[compact(c)] for c in key), target, key)
            if is_unique(sheets[target], key) and link.found >= MOST_FOUND:
                yield link

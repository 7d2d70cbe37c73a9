"""Which table holds the people, and which describe no one. Where that is unclear, ask."""

from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from gatekeeper.data.inference.model import vocabulary
from gatekeeper.data.inference.model.foreign_keys import Link, is_unique
from gatekeeper.data.inference.model.person_column import person_column
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.links import NO_ROW
from gatekeeper.data.names import names_a_person, words
from gatekeeper.data.schema import TableSchema, toml_key, toml_text
from gatekeeper.data.table import Ints
from gatekeeper.errors import InputError

CROWD = 5  # people who share a row, from which it describes none of them
NEARLY_ALL = 0.9


def table_of_people(
    sheets: Mapping[str, Sheet], schemas: Mapping[str, TableSchema], links: Sequence[Link]
) -> str:
    """The first kind of evidence that any table has decides, if only one table has it."""
    undeclared = [name for name in sheets if schemas[name].role is None]
    candidates = [name for name in undeclared if not vocabulary.names_a_lookup(name)] or undeclared
    between = [x for x in links if x.table != x.target and {x.table, x.target} <= {*candidates}]
    tops = [name for name in candidates if not any(x.table == name for x in between)]
    roots = [name for name in candidates if not _has_parent(schemas[name], candidates)]

    def has_person_key(name: str) -> bool:
        keys = (c for c in sheets[name].columns if names_a_person(c))
        return any(not vocabulary.is_generic(c) and is_unique(sheets[name], [c]) for c in keys)

    evidence: list[Callable[[str], object]] = [
        lambda name: roots == [name],
        vocabulary.names_patients,
        has_person_key,
        vocabulary.names_people,
        lambda name: name in tops and (schemas[name].person or person_column(sheets[name])),
        lambda name: has_traits(sheets[name]),
        lambda name: any("age" in words(column) for column in sheets[name].columns),
        lambda name: tops == [name] and all(x.target == name for x in between),
    ]
    for is_evident in evidence if between else evidence[:-1]:
        found = [name for name in candidates if is_evident(name)]
        extensions = {x.table for x in between if x.is_one_to_one and x.target in found}
        if len(found := [name for name in found if name not in extensions]) == 1:
            return found[0]
        if found:
            break
    if len(candidates) > 1 and not between:
        raise unlinked(sheets[candidates[1]], candidates[1], candidates[0])
    choices = found or candidates or list(sheets)
    raise InputError(
        f"It is unclear which table holds the people: {' or '.join(map(repr, choices))}. Say which "
        f"in the first line of a schema, such as people = {toml_text(choices[0])}."
    )


def _has_parent(schema: TableSchema, among: Collection[str]) -> bool:
    return schema.parent is not None and schema.parent.table in among


def has_traits(sheet: Sheet) -> bool:
    return any(map(vocabulary.names_a_trait, sheet.columns))


def is_personal(link: Link, person: Ints) -> bool:
    """Whether the rows that people's rows point at are their own, as addresses are.

    `person` says whose each pointing row is.
    """
    name, sheet = link.target, link.sheets[link.target]
    if vocabulary.names_a_lookup(name) or not link.coverage:
        return False
    uses = pd.DataFrame({"row": link.rows, "person": person})[link.rows != NO_ROW]
    rows = uses.drop_duplicates()["row"].to_numpy()
    sharers = np.bincount(rows)[uses["row"]]
    if np.median(sharers) >= CROWD and not has_traits(sheet):
        return False
    if not vocabulary.names_a_key(link.key[0]) and not has_traits(sheet):
        return False
    if np.mean(sharers == 1) >= NEARLY_ALL or vocabulary.names_a_home(name):
        return True
    reverse = f"table = {toml_text(link.table)}, column = {toml_text(link.key[0])}"
    raise InputError(
        f"{sheet.place}: it is unclear whether this table describes people. If it describes no "
        f'one, write role = "lookup" under [tables.{toml_key(name)}] in a schema. If it holds the '
        f"people, write people = {toml_text(name)} in the first line. If its rows belong to those "
        f"of '{link.table}', give it parent = {{ {reverse}, key = {toml_text(link.columns[0])} }}."
    )


def unlinked(sheet: Sheet, name: str, people: str) -> InputError:
    return InputError(
        f"{sheet.place}: nothing links this table with '{people}'. Under "
        f'[tables.{toml_key(name)}] in a schema, write role = "lookup" if it describes no one, or '
        'else parent = { table = "NAME", column = "COLUMN" }. Or take it out.'
    )

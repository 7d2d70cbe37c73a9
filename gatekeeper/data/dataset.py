"""Named tables about one set of people. A single table is the simplest case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from gatekeeper.data.links import NO_ROW, ancestry, linked_rows
from gatekeeper.data.lookups import Lookup
from gatekeeper.data.schema import ForeignKey, Schema
from gatekeeper.data.table import Ints, Table
from gatekeeper.model.record import FileDigest


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """`tables` are about people. Parents come first, and `Table.schema` holds the links.

    Rows that lead to no row of the first table count as further people, one for each unknown key.
    """

    tables: Mapping[str, Table]
    schema: Schema = field(default_factory=Schema)
    name: str = ""  # of the file or folder, without its path
    files: Sequence[FileDigest] = ()  # of the very bytes that were read
    unexamined: tuple[str, ...] = ()  # what the files hold besides, such as "the column 'x'"
    lookups: Mapping[str, Lookup] = field(default_factory=dict)  # the tables that describe no one
    memo: dict[Any, Any] = field(default_factory=dict, init=False)

    @property
    def root(self) -> Table:
        return next(iter(self.tables.values()))

    @property
    def has_several_tables(self) -> bool:
        return len(self.tables) + len(self.lookups) > 1

    @cached_property
    def persons(self) -> Ints:
        people = [table.person for table in self.tables.values()]
        has_rows = np.zeros(max(each.max(initial=-1) for each in people) + 1, dtype=bool)
        for each in people:
            has_rows[each] = True
        return np.flatnonzero(has_rows)

    def parent_rows(self, child: str) -> Ints:
        """The position of each row's parent in its table, or -1 for an orphan."""
        return self.linked_rows(child, self.tables[child].schema.parent)

    def ancestor_rows(self, name: str, ancestor: str) -> Ints:
        """Likewise, by way of each row's parent."""
        rows, line = np.arange(len(self.tables[name])), [name, *ancestry(self.tables, name)]
        for child in line[: line.index(ancestor)]:
            rows = np.append(self.parent_rows(child), NO_ROW)[rows]
        return rows

    def linked_rows(self, name: str, link: ForeignKey | None) -> Ints:
        """For each row, the position of the one that it points at in a table of people, or -1."""
        if (key := (linked_rows, name, link)) not in self.memo:
            self.memo[key] = linked_rows(self.tables, name, link)
        rows: Ints = self.memo[key]
        return rows

    def take_people(self, persons: Ints) -> "Dataset":
        """Those people, each with every row of theirs."""
        tables = {n: t.take(np.isin(t.person, persons)) for n, t in self.tables.items()}
        return replace(self, tables=tables, files=())

    def narrowed_to(self, other: "Dataset") -> "Dataset":
        """Only the tables and columns that `other` has too."""
        tables = {
            name: table.select(other.tables[name].columns)
            for name, table in self.tables.items()
            if name in other.tables
        }
        return self if tables == self.tables else replace(self, tables=tables)

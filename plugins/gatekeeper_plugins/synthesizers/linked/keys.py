"""Fresh keys that join the synthetic tables, and that no real row has."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from gatekeeper.plugin import Column, ColumnType, Dataset, Floats, Ints, Mask, Table, stored
from gatekeeper.plugin.links import (
    NO_ROW,
    ForeignKey,
    ancestry,
    applies,
    is_filled,
    is_turned,
    listed,
    target_key,
)
from gatekeeper.plugin.synthesis import fresh_identifiers
from gatekeeper.plugin.text import labels_of, strings
from gatekeeper_plugins.longitudinal.histories import opens


@dataclass(frozen=True, repr=False)
class KeyMaker:
    """`made` holds each table's features, in order of person. `parents` holds each row's parent."""

    real: Dataset
    made: Mapping[str, Table]
    parents: Mapping[str, Ints]
    rng: np.random.Generator
    # For each table and column: the place of each row's key among the fresh ones, and those.
    keys: dict[tuple[str, str], tuple[Ints, pd.Index]] = field(default_factory=dict)
    usual: dict[str, Ints] = field(default_factory=dict)  # each person's row of a lookup table

    def tables(self) -> dict[str, Table]:
        links = [(n, link) for n, t in self.real.tables.items() for link in t.schema.foreign_keys]
        links = [(name, link) for name, link in links if link.table in self.made]
        turned = [
            (n, x) for n, x in links if x is self._parent(n) and is_turned(self.real.tables, n)
        ]
        links = [pair for pair in links if pair not in turned]
        foreign = {(name, column) for name, link in links for column in link.columns}
        for name, table in self.real.tables.items():
            pointed_at = (self._key(link) for _, link in links if link.table == name)
            for column in {c for key in (listed(table.schema.key), *pointed_at) for c in key}:
                if (name, column) not in foreign and column not in table.features:
                    self._number(name, column, np.arange(len(self.made[name])))
            if table.schema.person:
                self._number(name, table.schema.person, self.made[name].person)
        for name, link in links:
            self._follow(name, link)
        return {name: self._with_keys(name) for name in self.real.tables}

    def _parent(self, name: str) -> ForeignKey | None:
        return self.real.tables[name].schema.parent

    def _key(self, link: ForeignKey) -> tuple[str, ...]:
        return target_key(link, self.real.tables[link.table].schema)

    def _number(self, name: str, column: str, place: Ints) -> None:
        fresh = fresh_identifiers(self.real.tables[name].columns[column], place.max(initial=-1) + 1)
        self.keys[name, column] = place, pd.Index(fresh, dtype="str")

    def _follow(self, name: str, link: ForeignKey) -> None:
        """Two foreign keys may share a column. The later one fills what is still blank."""
        rows = self._polymorphic(name, link) if link.when else self._rows(name, link)
        for column, key in zip(link.columns, self._key(link), strict=True):
            if (link.table, key) in self.keys and column not in self.real.tables[name].features:
                place, fresh = self.keys[link.table, key]
                place = np.append(place, NO_ROW)[rows]
                earlier, others = self.keys.get((name, column), (place, fresh))
                if others is not fresh:
                    both = others.append(fresh).unique()
                    place, fresh = np.append(both.get_indexer(fresh), NO_ROW)[place], both
                self.keys[name, column] = np.where(earlier == NO_ROW, place, earlier), fresh

    def _rows(self, name: str, link: ForeignKey) -> Ints:
        """The row that each row is to point at, with about as many blanks as the source has."""
        real, made, target = self.real.tables[name], self.made[name], self.made[link.table]
        if link is self._parent(name):
            return self.parents[name]
        if not link.same_person and not is_turned(self.real.tables, link.table):
            rows = self._anyone(name, link)
        elif link.table == name:
            rows = np.where(opens(made.person), NO_ROW, np.arange(len(made)) - 1)
        else:
            rows = self._nearest(name, link.table)
        if is_turned(self.real.tables, link.table) and len(target):  # people share an address
            rows = np.where(rows == NO_ROW, self.rng.integers(len(target), size=len(rows)), rows)
        filled = _share(is_filled(real, link))
        is_kept = self.rng.random(len(rows)) * np.mean(rows != NO_ROW if len(rows) else 0) <= filled
        is_needed = (self.parents[name] == NO_ROW) & bool(link.same_person)
        return np.where((is_kept | is_needed) & (filled > 0), rows, NO_ROW)

    def _polymorphic(self, name: str, link: ForeignKey) -> Ints:
        """A row whose person has no row of the kind that it names points at another person's."""
        rows = self._nearest(name, link.table)
        rows = np.where(rows == NO_ROW, self._anyone(name, link), rows)
        return np.where(applies(self.made[name], link), rows, NO_ROW)

    def _anyone(self, name: str, link: ForeignKey) -> Ints:
        """Another person's row or, as often as in the source, the row itself."""
        count, targets = len(self.made[name]), len(self.made[link.table])
        rows = self.rng.integers(targets, size=count) if targets else np.full(count, NO_ROW)
        if link.table == name:
            real = self.real.linked_rows(name, link)
            is_own = self.rng.random(count) < _share(real == np.arange(len(real)))
            rows[is_own] = np.flatnonzero(is_own)
        return rows

    def _nearest(self, name: str, target: str) -> Ints:
        """The ancestor; or else the row nearest in time under the same ancestor or person."""
        lines = [[table, *ancestry(self.real.tables, table)] for table in (name, target)]
        common = next(table for table in lines[0] if table in lines[1])
        groups = [self._ancestors(line[: line.index(common)], line[0]) for line in lines]
        people = [self.made[table].person for table in (name, target)]
        if common == self.real.root.name:
            groups = people
        elif common == target:
            return groups[0]
        ours, theirs = (
            pd.DataFrame({"group": group, "time": self._time(table), "row": np.arange(len(group))})
            .query("group >= 0")
            .sort_values("time", kind="stable")
            for group, table in zip(groups, (name, target), strict=True)
        )
        found = pd.merge_asof(ours, theirs, on="time", by="group", direction="nearest").dropna()
        rows = np.full(len(people[0]), NO_ROW)
        rows[found["row_x"]] = found["row_y"]
        return rows

    def _ancestors(self, children: list[str], name: str) -> Ints:
        rows = np.arange(len(self.made[name]))
        for child in children:
            rows = np.append(self.parents[child], NO_ROW)[rows]
        return rows

    def _time(self, name: str) -> Floats:
        table, order = self.made[name], self.real.tables[name].schema.order
        return (
            np.nan_to_num(table.values(order)) if order in table.numeric else np.zeros(len(table))
        )

    def _with_keys(self, name: str) -> Table:
        """An identifier that the source leaves wholly blank stays so."""
        table = self.made[name]
        for column in self.real.tables[name].columns.values():
            place, fresh = self.keys.get((name, column.name), (None, pd.Index([], dtype="str")))
            if column.type is ColumnType.IDENTIFIER and (place is not None or not column.labels):
                place = np.full(len(table), NO_ROW) if place is None else place
                own = Column(column.name, column.type, column.role, form=column.form)
                table = table.with_column(own, pd.Categorical.from_codes(place, fresh))
        for link in self.real.tables[name].schema.references:
            table = self._with_lookup_keys(name, table, link)
        return table

    def _with_lookup_keys(self, name: str, table: Table, link: ForeignKey) -> Table:
        """Where every real key is too rare to hand out, each person gets one at random."""
        lookup, real = self.real.lookups.get(link.table), self.real.tables[name]
        if (
            not lookup
            or not {*link.columns} <= {*table.categorical}
            or is_filled(table, link).any()
        ):
            return table
        people = self.made[self.real.root.name].person.max() + 1
        rows = self.usual.setdefault(link.table, self.rng.integers(len(lookup), size=people))
        rows = rows[table.person]
        is_blank = self.rng.random(len(table)) >= _share(is_filled(real, link))
        for column, key in zip(link.columns, target_key(link, lookup.schema), strict=True):
            labels = labels_of(lookup.sheet.columns[key])
            own = replace(
                real.columns[column],
                labels=strings(labels.names),
                spellings=strings(labels.spellings),
            )
            table = table.with_column(
                own, stored(own, np.where(is_blank, np.nan, labels.rows[rows]))
            )
        return table


def _share(rows: Mask) -> float:
    """In twentieths, so that no one person shows in it."""
    return round(20 * float(rows.mean())) / 20

"""Draw the people, and then each table given its parent."""

from dataclasses import dataclass, field, replace

import numpy as np

from gatekeeper.plugin import Column, ColumnModel, ColumnType, Dataset, Ints, Table
from gatekeeper.plugin.links import NO_ROW, listed, orderings, related, row_orderings, time_columns
from gatekeeper.plugin.schema import declared_models
from gatekeeper.plugin.synthesis import with_derived
from gatekeeper_plugins.longitudinal.families import by_parent, by_person, people
from gatekeeper_plugins.longitudinal.histories import History
from gatekeeper_plugins.longitudinal.shapes import Shape, shapes
from gatekeeper_plugins.synthesizers.linked.children import Drawn, draw_rows
from gatekeeper_plugins.synthesizers.linked.clusters import ward_clusters
from gatekeeper_plugins.synthesizers.linked.columns import fill_columns
from gatekeeper_plugins.synthesizers.linked.formulas import date_formula
from gatekeeper_plugins.synthesizers.linked.mending import mend
from gatekeeper_plugins.synthesizers.linked.partial_table import (
    AUXILIARY,
    PartialTable,
    table_of,
)
from gatekeeper_plugins.synthesizers.linked.times import Timeline, draw_time
from gatekeeper_plugins.synthesizers.sequential.cart import Cart
from gatekeeper_plugins.synthesizers.sequential.tree import Tree


@dataclass(frozen=True, repr=False)
class Generations:
    real: Dataset
    leaf: int
    dates: ColumnModel | None
    rng: np.random.Generator
    drawn: dict[str, Drawn] = field(default_factory=dict)
    # Each table as its children see it. What one child adds, such as its count, the next sees.
    ancestry: dict[str | None, PartialTable] = field(default_factory=dict)

    def draw(self, count: int, clusters: int) -> dict[str, Drawn]:
        """Tables with one row for a person come first, since a death bounds all the others."""
        root, first = self.real.root.name, self._people(count, clusters)
        self._keep(root, first)
        self.ancestry[None] = self.ancestry[root]
        bounding = {other for name in self.real.tables for other in related(self.real, name)}

        def is_single(name: str) -> bool:
            table = self.real.tables[name]
            return name in bounding and table.people == len(table)

        for shape in sorted(shapes(self.real), key=lambda shape: not is_single(shape.table)):
            link = self.real.tables[shape.table].schema.parent
            if link and link.table not in self.drawn:  # its people have no such rows
                continue
            self._keep(shape.table, self._children(shape, first))
            if is_single(shape.table):
                self._tell_people(shape.table)
        return self.drawn

    def _keep(self, name: str, drawn: Drawn) -> None:
        self.drawn[name] = drawn
        kept = {
            n: c for n, c in drawn.sheet.columns.items() if not n.startswith(f"{AUXILIARY}last")
        }
        self.ancestry[name] = replace(drawn.sheet, columns=kept).renamed(f"{name}.", drawn.own)

    def _people(self, count: int, clusters: int) -> Drawn:
        """`cart` draws them, but for the numbers that follow from dates."""
        source, person = people(self.real, self.real), np.arange(count)
        models = [model for model in declared_models(self.real) if model.table == source.name]
        later = () if models else _from_dates(source)
        plain = source.select(source.columns.keys() - set(later))
        made = Cart(leaf=self.leaf).extend(plain, table_of({}, {}, person), self.rng, models)
        sheet = PartialTable(Tree(leaf=self.leaf, effects=False), source.person, person)
        for name in made.features:
            sheet.add(source.columns[name], source.values(name), made.values(name))
        for name in later:
            line = Timeline(sheet, source.columns[name], source.values(name), row_orderings(source))
            sheet.add(line.column, line.real, draw_time(line, self.rng))
        labels = tuple(f"{number:03}" for number in range(clusters))
        cluster = Column(f"{AUXILIARY}cluster", ColumnType.CATEGORY, labels=labels)
        sheet.draw(cluster, ward_clusters(source, clusters), self.rng)
        own = tuple(name for name in source.features if name in sheet.columns)
        return Drawn(sheet, np.arange(len(source)), person, own)

    def _children(self, shape: Shape, first: Drawn) -> Drawn:
        table = self.real.tables[shape.table]
        owners, real_owner, parent_row = self._owners(shape, first)
        real = by_person(self.real, self.real, shape).children
        kept = np.argsort(real_owner, kind="stable")[np.count_nonzero(real_owner < 0) :]
        real = History(shape, real.rows.take(kept), real.time[kept], real.position[kept])
        pairs = orderings(self.real, shape.table)
        sheet, owner, events = draw_rows(
            real, real_owner[kept], owners, pairs, self.dates, self.rng
        )
        fill_columns(self.real, real, sheet, owner, events, pairs, self.rng)
        mend(
            sheet,
            real.rows,
            [n for n in (table.schema.order, shape.kind, *shape.columns) if n in sheet.columns],
            pairs,
            self.rng,
        )
        for name in table.schema.derived:
            if name in table.features and name not in sheet.columns:
                made = with_derived(table, sheet.made_table())
                if name in made.columns:
                    sheet.add(table.columns[name], real.rows.values(name), made.values(name))
        own = tuple(name for name in table.features if name in sheet.columns)
        return _without_repeated_keys(table, Drawn(sheet, real.position, parent_row[owner], own))

    def _owners(self, shape: Shape, first: Drawn) -> tuple[PartialTable, Ints, Ints]:
        """What rows may hang from, each real row's place there, and each place's parent row.

        A row whose parent is blank hangs from its person.
        """
        link, rows = self.real.tables[shape.table].schema.parent, np.arange(len(first.parent))
        person = by_person(self.real, self.real, shape).parent
        if link is None:
            return first.sheet.renamed("", first.own), person, rows
        parents, family = self.drawn[link.table], by_parent(self.real, self.real, shape)
        place = np.full(len(family.parents) + 1, NO_ROW)
        place[parents.position] = np.arange(len(parents.position))
        owners, real_owner = self.ancestry[link.table], place[family.parent]
        rows, is_loose = np.arange(len(parents.parent)), (real_owner == NO_ROW) & (person != NO_ROW)
        if not is_loose.any():
            return owners, real_owner, rows
        real_owner[is_loose] = len(parents.position) + person[is_loose]
        rows = np.append(rows, np.full(len(first.parent), NO_ROW))
        owners = owners.above(self.ancestry[None])
        is_parent = np.arange(len(owners.real_person)) < len(parents.position), rows != NO_ROW
        owners.add(Column(f"{AUXILIARY}is parent", ColumnType.INTEGER), *(1 * x for x in is_parent))
        ours, theirs = (
            np.argsort(p, kind="stable") for p in (owners.real_person, owners.made_person)
        )
        return (
            owners.take(ours, theirs),
            np.append(np.argsort(ours), NO_ROW)[real_owner],
            rows[theirs],
        )

    def _tell_people(self, name: str) -> None:
        """The times of a table with one row for a person join the person's own."""
        sheet, everyone = self.drawn[name].sheet, self.ancestry[None]
        sides = (sheet.real_person, everyone.real_person), (sheet.made_person, everyone.made_person)
        for column in filter(sheet.columns.__contains__, time_columns(self.real.tables[name])):
            both = [np.full(len(person), np.nan) for _, person in sides]
            for values, side, (own, person) in zip(both, sheet.sides, sides, strict=True):
                values[np.searchsorted(person, own)] = side[column]
            everyone.add(replace(sheet.columns[column], name=f"{name}.{column}"), *both)


def _from_dates(people: Table) -> tuple[str, ...]:
    dates = {n: people.values(n) for n, c in people.columns.items() if c.type is ColumnType.DATE}
    numbers = (n for n in time_columns(people) if n not in dates and n not in people.schema.derived)
    return tuple(name for name in numbers if date_formula(dates, people.amounts(name)))


def _without_repeated_keys(table: Table, drawn: Drawn) -> Drawn:
    """Where a drawn column, such as the name of a visit, is part of the key."""
    parts = [drawn.sheet.made[name] for name in listed(table.schema.key) if name in drawn.own]
    if not parts:
        return drawn
    keys = np.column_stack([drawn.sheet.made_person, drawn.parent, *parts])
    firsts = np.unique(keys, axis=0, return_index=True)[1]
    return drawn.keeping(np.sort(firsts[~np.isnan(keys[firsts]).any(axis=1)]))

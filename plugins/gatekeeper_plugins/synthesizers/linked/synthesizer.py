"""The synthesizer `linked`, after Oehm's "Synthesising Multiple Linked Data Sets and Sequences".

His method hands each synthetic person a real donor's id and number of visits. This has no donors.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from gatekeeper.data.completion import with_derived
from gatekeeper.data.schema import ColumnType
from gatekeeper.plugin import Column, Dataset, Floats, Synthesizer, Table
from gatekeeper.plugin.registry import installed
from gatekeeper_plugins.longitudinal.families import by_parent, people
from gatekeeper_plugins.longitudinal.shapes import shapes, traits
from gatekeeper_plugins.synthesizers.linked.children import Drawn, draw_children
from gatekeeper_plugins.synthesizers.linked.clusters import ward_clusters
from gatekeeper_plugins.synthesizers.linked.keys import with_fresh_keys
from gatekeeper_plugins.synthesizers.linked.partial_table import PartialTable, table_of
from gatekeeper_plugins.synthesizers.rules import rules_of
from gatekeeper_plugins.synthesizers.sequential.cart import Cart
from gatekeeper_plugins.synthesizers.sequential.tree import Tree


class Linked(Synthesizer):
    """Clusters the people and draws new ones with their cluster. Then it gives each their children,
    with dates from a hidden Markov model, and values that follow the parent and earlier visits.
    """

    name = "linked"
    linked = True

    clusters: int = Field(default=20, ge=1, le=200)
    leaf: int = Field(default=20, ge=1)
    dates: str = "hmm"  # the column model of each table's order column
    date_settings: dict[str, Any] = Field(default_factory=dict)

    def synthesize(self, real: Dataset, people: int, rng: np.random.Generator) -> Dataset:
        dates = installed().column_models.build(self.dates, self.date_settings)
        root = self._people(real, people, rng)
        drawn = {real.root.name: root}
        for shape in shapes(real):
            family, link = by_parent(real, real, shape), real.tables[shape.table].schema.parent
            parents = drawn[link.table] if link else root
            place = np.full(len(family.parents) + 1, -1)
            place[parents.position] = np.arange(len(parents.position))
            children = draw_children(family.children, place[family.parent], parents, dates, rng)
            if link is None:
                own = {name: values[children.parent] for name, values in root.values.items()}
                children = replace(children, values=own | children.values)
            drawn[shape.table] = children
        tables = {name: self._table(real, name, made, rng) for name, made in drawn.items()}
        parent_rows = {name: made.parent for name, made in drawn.items()}
        return Dataset(with_fresh_keys(real, tables, parent_rows), real.schema)

    def _people(self, real: Dataset, count: int, rng: np.random.Generator) -> Drawn:
        source, person = people(real, real), np.arange(count)
        made = Cart(leaf=self.leaf).extend(source, table_of({}, {}, person), rng)
        sheet = PartialTable(Tree(leaf=self.leaf), source.person, person)
        values: dict[str, Floats] = {name: made.values(name) for name in made.features}
        for name, drawn in values.items():
            sheet.add(source.columns[name], source.values(name), drawn)
        labels = tuple(f"{number:03}" for number in range(self.clusters))
        cluster = Column("\0cluster", ColumnType.CATEGORY, labels=labels)
        sheet.draw(cluster, ward_clusters(source, self.clusters), rng)
        return Drawn(sheet, np.arange(len(source)), person, values)

    def _table(self, real: Dataset, name: str, made: Drawn, rng: np.random.Generator) -> Table:
        """A row that breaks a constraint keeps its person and its time, and is drawn again."""
        source, person = real.tables[name], made.sheet.made_person
        table = with_derived(source, table_of(source.columns, made.values, person))
        broken = np.flatnonzero(np.any([r.is_broken(table) for r in rules_of(source)], axis=0))
        if not len(broken):
            return table
        fixed = [source.schema.order or "", *(traits(real) if source is real.root else ())]
        again = Cart(leaf=self.leaf).extend(source, table.select(fixed).take(broken), rng)
        values = {column: drawn.copy() for column, drawn in made.values.items()}
        for column, drawn in values.items():
            drawn[broken] = again.values(column)
        return table_of(source.columns, values, person)

"""Real and synthetic rows side by side, while the synthetic ones are drawn column by column."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from gatekeeper.data.schema import ColumnType
from gatekeeper.data.table import stored
from gatekeeper.plugin import Column, Floats, Ints, Table
from gatekeeper_plugins.synthesizers.rarity import conceal
from gatekeeper_plugins.synthesizers.sequential.tree import Tree


def counter(name: str) -> Column:
    """A whole number of our own making. No file's column has such a name."""
    return Column(f"\0{name}", ColumnType.INTEGER, decimals=0)


def table_of(columns: Mapping[str, Column], values: Mapping[str, Floats], person: Ints) -> Table:
    cells = {name: stored(columns[name], line) for name, line in values.items()}
    frame = pd.DataFrame(cells, pd.RangeIndex(len(person)))
    return Table("", {name: columns[name] for name in values}, frame, person)


@dataclass(frozen=True, repr=False)
class PartialTable:
    """Every column so far is a predictor of the next."""

    tree: Tree
    real_person: Ints
    made_person: Ints
    columns: dict[str, Column] = field(default_factory=dict)
    real: dict[str, Floats] = field(default_factory=dict)
    made: dict[str, Floats] = field(default_factory=dict)

    def add(self, column: Column, real: Floats | Ints, made: Floats | Ints) -> None:
        self.columns[column.name] = column
        self.real[column.name], self.made[column.name] = (
            np.asarray(real, float),
            np.asarray(made, float),
        )

    def draw(self, column: Column, real: Floats | Ints, rng: np.random.Generator) -> Floats:
        """Add a column, drawn from a tree, without any value that few people have."""
        lesson = self.real_table([(column, real.astype(float))])
        fitted = self.tree.fit(lesson, column.name, list(self.columns))
        made = conceal(lesson, column.name, fitted.draw(self.made, len(self.made_person), rng), rng)
        self.add(column, real, made)
        return made

    def count(self, name: str, real: Ints, rng: np.random.Generator) -> Ints:
        """Where every real count is too rare to hand out, all get the median."""
        drawn = self.draw(counter(name), real, rng)
        return np.nan_to_num(drawn, nan=np.median(real)).astype(np.int64)

    def real_table(self, more: list[tuple[Column, Floats]]) -> Table:
        columns = self.columns | {column.name: column for column, _ in more}
        return table_of(columns, self.real | {c.name: v for c, v in more}, self.real_person)

    def made_table(self) -> Table:
        return table_of(self.columns, self.made, self.made_person)

    def take(self, real: Ints, made: Ints) -> "PartialTable":
        sheet = PartialTable(self.tree, self.real_person[real], self.made_person[made])
        for name, column in self.columns.items():
            sheet.add(column, self.real[name][real], self.made[name][made])
        return sheet

    def as_ancestry(self) -> "PartialTable":
        """With the columns renamed, since a child's may be called the same."""
        sheet = PartialTable(self.tree, self.real_person, self.made_person)
        for name, column in self.columns.items():
            sheet.add(replace(column, name=f"\0parent {name}"), self.real[name], self.made[name])
        return sheet

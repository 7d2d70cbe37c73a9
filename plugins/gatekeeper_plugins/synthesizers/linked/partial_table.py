"""Real and synthetic rows side by side, while the synthetic ones are drawn column by column."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from gatekeeper.plugin import Column, ColumnType, Floats, Ints, Table, protect, stored
from gatekeeper_plugins.synthesizers.linked.drift import DriftingTree
from gatekeeper_plugins.synthesizers.sequential.tree import Tree

Values = Mapping[str, Floats]
Pair = tuple[Floats, Floats]  # for the real rows, and for the synthetic ones
Rows = tuple[Ints, Ints]  # likewise

AUXILIARY = "\0"  # starts the name of a predictor of our own making. No file's column has it.


def auxiliary(name: str, decimals: int | None = 0) -> Column:
    kind = ColumnType.INTEGER if decimals == 0 else ColumnType.NUMBER
    return Column(AUXILIARY + name, kind, decimals=decimals)


def table_of(columns: Mapping[str, Column], values: Values, person: Ints) -> Table:
    cells = {name: stored(columns[name], line) for name, line in values.items()}
    frame = pd.DataFrame(cells, pd.RangeIndex(len(person)), copy=False)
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
        self.real[column.name] = np.asarray(real, float)
        self.made[column.name] = np.asarray(made, float)

    def amounts(self, name: str) -> Pair:
        """With NaN for codes."""
        codes = self.columns[name].codes
        real, made = (np.where(np.isin(s[name], codes), np.nan, s[name]) for s in self.sides)
        return real, made

    @property
    def sides(self) -> tuple[Values, Values]:
        return self.real, self.made

    def draw(self, column: Column, real: Floats | Ints, rng: np.random.Generator) -> Floats:
        """Add a column, drawn from a tree and protected."""
        made = np.full(len(self.made_person), np.nan)
        if len(real) and len(made):
            lesson = self.real_table([(column, real.astype(float))])
            drawn = DriftingTree(self.tree, lesson, column.name).draw(self.made, len(made), rng)
            made = protect(lesson, column.name, drawn, rng)
        self.add(column, real, made)
        return made

    def count(self, name: str, real: Ints, rng: np.random.Generator) -> Ints:
        """Where every real count is too rare to hand out, all get the median."""
        drawn = self.draw(auxiliary(name), real, rng)
        return np.nan_to_num(drawn, nan=np.median(real) if len(real) else 0).astype(np.int64)

    def real_table(self, more: list[tuple[Column, Floats]]) -> Table:
        columns = self.columns | {column.name: column for column, _ in more}
        return table_of(columns, self.real | {c.name: v for c, v in more}, self.real_person)

    def made_table(self) -> Table:
        return table_of(self.columns, self.made, self.made_person)

    def take(self, real: Ints | slice, made: Ints | slice) -> "PartialTable":
        sheet = PartialTable(self.tree, self.real_person[real], self.made_person[made])
        for name, column in self.columns.items():
            sheet.add(column, self.real[name][real], self.made[name][made])
        return sheet

    def informative(self, kept: Collection[str] = ()) -> "PartialTable":
        """Only the columns that a tree could split on, which saves most of the time of a fit."""
        can_split = len(pd.unique(self.real_person)) >= 2 * self.tree.leaf
        sheet = PartialTable(self.tree, self.real_person, self.made_person)
        for name, real in self.real.items():
            if name in kept or (can_split and (real != real[0]).any() and not np.isnan(real).all()):
                sheet.add(self.columns[name], real, self.made[name])
        return sheet

    def renamed(self, prefix: str, own: Collection[str]) -> "PartialTable":
        """As its children see it: its `own` columns get the prefix."""
        sheet = PartialTable(self.tree, self.real_person, self.made_person)
        for name, column in self.columns.items():
            new = replace(column, name=prefix + name) if name in own else column
            sheet.add(new, self.real[name], self.made[name])
        return sheet

    def above(self, other: "PartialTable") -> "PartialTable":
        """Its rows and then the other's, each blank in the columns that it lacks."""
        real_person = np.append(self.real_person, other.real_person)
        sheet = PartialTable(self.tree, real_person, np.append(self.made_person, other.made_person))
        for name, column in (other.columns | self.columns).items():
            sheet.add(column, *map(np.append, self._or_blank(name), other._or_blank(name)))
        return sheet

    def _or_blank(self, name: str) -> Pair:
        if name in self.columns:
            return self.real[name], self.made[name]
        return np.full(len(self.real_person), np.nan), np.full(len(self.made_person), np.nan)

"""What disclosure control must know of the tables behind a measurement or a chart."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gatekeeper.data.table import Table
from gatekeeper.model.measurement import Estimate
from gatekeeper.model.study import Study
from gatekeeper.report.disclosure.labels import holds_rare_label, is_rare_in
from gatekeeper.report.disclosure.people import is_few, people_in
from gatekeeper.report.figure import FEWEST


@dataclass(frozen=True)
class Source:
    """One table of a study, or all of them for `table=None`."""

    study: Study
    table: str | None
    _lopsided: dict[str, bool] = field(default_factory=dict, init=False)

    @cached_property
    def real(self) -> list[Table]:
        tables = self.study.real.tables
        return [tables[self.table]] if self.table else list(tables.values())

    @property
    def is_linked(self) -> bool:
        return len(self.study.source.tables) > 1

    @cached_property
    def population(self) -> int:
        return max(table.people for table in self.real)

    @cached_property
    def columns(self) -> set[str]:
        return {name for table in self.real for name in table.columns}

    def may_name(self, part: str, out_of: int | None = None) -> bool:
        """A part may be named after a label, and then only where enough people have it."""
        if part in self.columns:
            return True
        is_small = out_of is not None and out_of < FEWEST
        return not is_small and not self._is_rare_label(part)

    def covering(self, parts: Mapping[str, Estimate]) -> set[str]:
        """Groups to withhold as well, where a column's others would leave only a few people."""
        columns: dict[str, dict[str, int]] = {}
        for part, estimate in parts.items():
            if (column := _split(part)[0]) and estimate.out_of:
                columns.setdefault(column, {})[part] = estimate.out_of
        cover = set()
        for sizes in columns.values():
            large = {part: size for part, size in sizes.items() if size >= FEWEST}
            totals = (self.population, sum(sizes.values()))
            if large and any(is_few(total - sum(large.values())) for total in totals):
                cover.add(min(large, key=large.__getitem__))
        return cover

    def is_lopsided(self, column: str) -> bool:
        """Whether all but 1 to 9 people share one value, so that any statistic counts those few."""
        if column not in self._lopsided:
            tables = [table for table in self.real if column in table.features]
            self._lopsided[column] = any(_is_lopsided(table, column) for table in tables)
        return self._lopsided[column]

    def _is_rare_label(self, part: str) -> bool:
        """The net under a plugin that gives no `out_of`."""
        column, label = _split(part)
        tables = [t for t in self.real if column in t.columns and column not in t.numeric]
        if tables:
            return any(is_rare_in(table, column, label) for table in tables)
        return holds_rare_label(part, self.study.source)


def _split(part: str) -> tuple[str, str]:
    """The column, if any, and the label of "column = label" or "column: label"."""
    *column, label = re.split(" = |: ", part, maxsplit=1)
    return "".join(column), label


def _is_lopsided(table: Table, column: str) -> bool:
    values = table.values(column)
    known = ~np.isnan(values)
    if not known.any():
        return False
    differs = values[known] != np.median(values[known])
    people = people_in(differs.astype(np.int64), table.person[known], 2)
    return is_few(people[1]) or is_few(people.sum())

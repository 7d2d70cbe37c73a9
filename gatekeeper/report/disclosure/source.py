"""What disclosure control must know of the tables behind a measurement or a chart."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from gatekeeper.data.table import Table
from gatekeeper.measurement import Estimate
from gatekeeper.report.disclosure.people import is_few, people_in
from gatekeeper.report.figure import FEWEST
from gatekeeper.study import Study


@dataclass(frozen=True)
class Source:
    """One table of a study, or all of them for `table=None`."""

    study: Study
    table: str | None
    _lopsided: dict[str, bool] = field(default_factory=dict, init=False)

    @cached_property
    def real(self) -> list[Table]:
        tables = self.study.real.tables
        return [tables[self.table]] if self.table in tables else list(tables.values())

    @cached_property
    def population(self) -> int:
        return max(table.people for table in self.real)

    @cached_property
    def columns(self) -> set[str]:
        return {name for table in self.real for name in table.columns}

    def may_name(self, part: str, estimate: Estimate) -> bool:
        """A part may be named after a label, and then only where enough people have it."""
        if part in self.columns:
            return True
        is_small = estimate.out_of is not None and estimate.out_of < FEWEST
        return not is_small and not self._is_rare_label(part)

    def is_lopsided(self, column: str) -> bool:
        """Whether all but 1 to 9 people share one value, so that any statistic counts those few."""
        if column not in self._lopsided:
            tables = [table for table in self.real if column in table.features]
            self._lopsided[column] = any(_is_lopsided(table, column) for table in tables)
        return self._lopsided[column]

    def _is_rare_label(self, part: str) -> bool:
        """The net under a plugin that gives no `out_of`: "label", or "column = label"."""
        column, _, label = part.rpartition(" = ")
        holders = [
            _holders(table, name, label.strip().casefold())
            for table in self.real
            for name in table.columns
            if name not in table.numeric and (name == column or column not in self.columns)
        ]
        # Alone, a short name is more likely a plugin's own word or a number than a label.
        return is_few(max(holders, default=0)) and (bool(column) or len(label) > 3)


def _holders(table: Table, column: str, label: str) -> int:
    labels = table.frame[column].cat.categories
    if label not in labels:
        return 0
    return len(pd.unique(table.person[table.labels(column) == labels.get_loc(label)]))


def _is_lopsided(table: Table, column: str) -> bool:
    values = table.values(column)
    known = ~np.isnan(values)
    if not known.any():
        return False
    differs = values[known] != np.median(values[known])
    people = people_in(differs.astype(np.int64), table.person[known], 2)
    return is_few(people[1]) or is_few(people.sum())

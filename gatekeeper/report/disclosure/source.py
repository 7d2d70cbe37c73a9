"""What disclosure control must know of the tables behind a measurement or a chart."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gatekeeper.data.table import Table
from gatekeeper.exhibits import Side
from gatekeeper.model.measurement import Estimate, Unit
from gatekeeper.model.study import Study
from gatekeeper.report.disclosure.labels import holds_rare_label, is_rare_in
from gatekeeper.report.disclosure.noise import Noise
from gatekeeper.report.disclosure.people import are_few, is_few
from gatekeeper.report.disclosure.perturbation import UNBOUNDED, Perturbation
from gatekeeper.report.disclosure.tables import left_out
from gatekeeper.report.figure import FEWEST, to_base


@dataclass(frozen=True)
class Source:
    """One table of a study, or all of them for `table=None`."""

    study: Study  # the exact one
    table: str | None
    noise: Noise
    protected: bool = False  # whether the figures were measured on protected tables
    _lopsided: dict[str, bool] = field(default_factory=dict, init=False)
    _shown: dict[float, float] = field(default_factory=dict, init=False)

    def perturbed(self, exact: Estimate, unit: Unit, limits: tuple[float, float]) -> Estimate:
        shown = self.perturbation.estimate(exact, unit, limits)
        for name in ("value", "reference", "p_value"):
            if (number := getattr(shown, name)) is not None:
                self._shown.setdefault(getattr(exact, name), number)
        return shown

    def as_shown(self, number: float) -> float:
        """A bare number in a chart reads as it does in the measurement that it repeats."""
        if number not in self._shown:
            self.perturbed(Estimate(number), Unit.NUMBER, (0, 1) if 0 <= number <= 1 else UNBOUNDED)
        return self._shown[number]

    @cached_property
    def perturbation(self) -> Perturbation:
        return Perturbation(self.noise, max(self.population, 1), self.protected)

    def noise_on(self, side: Side) -> Noise:
        """What describes the source alone is the same in each of its dossiers."""
        return self.noise.of_source if side is Side.REAL else self.noise.named(side)

    def rows(self, table: Table, side: Side) -> int:
        """How many rows are shown for a table, or for its protected version.

        A number of people is exact. Any other would give a newcomer's number of visits away.
        """
        dataset = self.study.whole_holdout if side is Side.HOLDOUT else self.study.source
        if side is Side.SYNTHETIC or dataset is None:
            return len(table)
        people, root = len(dataset.persons), dataset.root
        is_root = table.name == root.name and 0 <= len(root) - len(table) <= left_out(people)
        if is_root and len(root) == root.people:
            return len(root)
        rows = len(table) * (people / (people - left_out(people)) if self.protected else 1)
        noise = self.noise_on(side).people(table.name) * len(table) / table.people
        return max(to_base(rows + noise), FEWEST)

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
            tables = [t for t in self.real if column in t.features and not self.protected]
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
    values, person = values[known], table.person[known]
    return are_few(person) or are_few(person[values != np.median(values)])

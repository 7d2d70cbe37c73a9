"""Mend the rows that break a constraint or an ordering, changing as little as will do.

The columns of a constraint's `when` change last of all. Drawing whole rows again would be simpler,
but would leave out just the group that the constraint is about.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from gatekeeper.data.completion import with_derived
from gatekeeper.data.orderings import Ordering
from gatekeeper.data.table import Floats, Ints, Mask, Table, stored
from gatekeeper.errors import InputError
from gatekeeper.synthesis.census import FEWEST_AMONG_MANY
from gatekeeper.synthesis.constraints import (
    Requirement,
    RowConstraint,
    breaches,
    inputs,
    requirements_of,
)
from gatekeeper.synthesis.labels import withheld_labels
from gatekeeper.synthesis.protection import protect
from gatekeeper.synthesis.spans import protect_spans, real_spans, span_between

_TRIES = 3  # of each remedy
_CANDIDATES = 4000  # at least, in each try
_MOST_EACH = 400

Changes = dict[str, Floats]


def enforce(
    real: Table,
    made: Table,
    rng: np.random.Generator,
    fixed: Collection[str] = (),
    requirements: Sequence[Requirement] | None = None,
) -> Table:
    """`made` with its derived columns, and with no row that breaks a requirement.

    The requirements are by default all of `real`'s. The `fixed` columns never change, nor do keys.
    A constraint that cannot be met is bad input; an ordering that cannot be met is left broken.
    """
    made = with_derived(real, made)
    requirements = requirements_of(real) if requirements is None else requirements
    requirements = [each for each in requirements if set(each.columns) <= made.columns.keys()]
    remedies = (_Mender.least, _Mender.afresh, _Mender.like_others, _Mender.wholly)
    for remedy in (each for each in remedies for _ in range(_TRIES)):
        if not breaches(requirements, made).any():
            return made
        for requirement in requirements:
            made = _Mender(real, made, requirements, requirement, fixed, rng).tried(remedy)
    for each in requirements:
        if isinstance(each, RowConstraint) and each.is_broken(made).any():
            raise InputError(
                f"Too few synthetic rows meet the constraint `{each.then.text}`. Check that the "
                "real rows do. If it is a formula, declare it under [derived]."
            )
    return made


@dataclass(frozen=True, repr=False)
class _Mender:
    real: Table
    made: Table
    requirements: Sequence[Requirement]
    requirement: Requirement
    fixed: Collection[str]
    rng: np.random.Generator

    def tried(self, remedy: Callable[["_Mender", Ints], Changes]) -> Table:
        """Each broken row takes the best of its candidates, if that mends it and is no worse."""
        rows = np.flatnonzero(self.requirement.is_broken(self.made))
        if not len(rows):
            return self.made
        each = min(max(len(self.made), _CANDIDATES) // len(rows), _MOST_EACH)
        if not (changes := remedy(self, rows.repeat(each))):
            return self.made
        candidates = self._changed(self.made.take(rows.repeat(each)), changes)
        faults = breaches(self.requirements, candidates).astype(float)
        faults[self.requirement.is_broken(candidates)] = np.inf
        best = faults.reshape(-1, each).argmin(axis=1) + each * np.arange(len(rows))
        gains = faults[best] <= breaches(self.requirements, self.made.take(rows))
        for name, values in changes.items():
            changes[name] = self.made.values(name).copy()
            changes[name][rows[gains]] = values[best[gains]]
        return self._changed(self.made, changes)

    def least(self, rows: Ints) -> Changes:
        """Set what the constraint sets, or else draw one column again."""
        each = self.requirement
        if isinstance(each, Ordering):
            return self._spanned(rows, each.earlier, each.later)
        if each.sets and set(self._free(list(each.sets))) == each.sets.keys():
            return {name: np.full(len(rows), value) for name, value in each.sets.items()}
        fresh = self.afresh(rows)
        chosen = self.rng.integers(len(fresh) or 1, size=len(rows))
        return {
            name: np.where(chosen == number, values, self.made.values(name)[rows])
            for number, (name, values) in enumerate(fresh.items())
        }

    def afresh(self, rows: Ints) -> Changes:
        """Draw each column that the constraint bears on, as the real rows under it have it."""
        each = self.requirement
        if isinstance(each, Ordering):
            return self._spanned(rows, each.later, each.earlier)
        under = each.applies(self.real)
        under |= len(np.unique(self.real.person[under])) < FEWEST_AMONG_MANY
        changes = {}
        for name in self._consequents():
            values = self.real.values(name)
            pool = values[under & ~np.isin(values, withheld_labels(self.real, name))]
            # A blank meets any constraint, and is no cure for one.
            if len(pool := pool[~np.isnan(pool)]):
                changes[name] = protect(self.real, name, self.rng.choice(pool, len(rows)), self.rng)
        return changes

    def like_others(self, rows: Ints) -> Changes:
        """Take those columns together from a synthetic row that meets the constraint."""
        each = self.requirement
        if isinstance(each, Ordering):
            return self._copied(rows, self._free(each.columns), each.span(self.made) >= 0)
        return self._copied(rows, self._consequents(), each.then.evaluate(self.made) == 1)

    def wholly(self, rows: Ints) -> Changes:
        """Take every column that any requirement reads from a synthetic row that meets them all."""
        names = self._free([name for each in self.requirements for name in each.columns])
        return self._copied(rows, names, breaches(self.requirements, self.made) == 0)

    def _spanned(self, rows: Ints, anchor: str, target: str) -> Changes:
        if self._free([target]) != [target]:
            return {}
        span, lengths = (
            span_between(self.real, anchor, target),
            real_spans(self.real, anchor, target),
        )
        if not len(lengths):
            return {}
        drawn = self.rng.choice(lengths.values(span.column.name), len(rows))
        drawn = protect_spans(self.real, span, drawn, self.rng)
        targets = span.targets(self.made.values(anchor)[rows], drawn)
        return {target: np.where(span.fits(targets), targets, self.made.values(target)[rows])}

    def _copied(self, rows: Ints, names: Sequence[str], sound: Mask) -> Changes:
        if not sound.any():
            return {}
        donors = self.rng.choice(np.flatnonzero(sound), len(rows))
        return {name: self.made.values(name)[donors] for name in names}

    def _consequents(self) -> list[str]:
        assert isinstance(self.requirement, RowConstraint)
        names = self._free(self.requirement.then.columns)
        conditions = inputs(self.real, self.requirement.when.columns)
        return [name for name in names if name not in conditions] or names

    def _free(self, names: Sequence[str]) -> list[str]:
        free = (name for name in inputs(self.real, names) if name not in self.fixed)
        return [name for name in free if name in self.made.columns]

    def _changed(self, table: Table, changes: Changes) -> Table:
        derived = self.real.schema.derived.keys() - set(self.fixed)
        table = table.select(table.columns.keys() - derived)
        for name, values in changes.items():
            table = table.with_column(table.columns[name], stored(table.columns[name], values))
        return with_derived(self.real, table)

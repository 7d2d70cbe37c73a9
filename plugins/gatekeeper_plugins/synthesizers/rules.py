"""Make synthetic rows keep the schema's constraints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gatekeeper.data.expressions import Expression, parse
from gatekeeper.errors import InputError
from gatekeeper.plugin import Floats, Ints, Mask, Table

_ROUNDS = 8
_FEWEST_CANDIDATES = 2000


@dataclass(frozen=True)
class RowConstraint:
    """A constraint. One such as `then = "nociga == -8"` also says what to set."""

    when: Expression
    then: Expression
    sets: dict[str, float]

    @property
    def columns(self) -> set[str]:
        return {*self.when.columns, *self.then.columns}

    def applies(self, table: Table) -> Mask:
        return np.asarray(self.when.evaluate(table) == 1)

    def is_broken(self, table: Table) -> Mask:
        return np.asarray(self.applies(table) & (self.then.evaluate(table) == 0))


def rules_of(real: Table) -> list[RowConstraint]:
    """Those that need no identifier and no free text."""
    pairs = [(parse(c.when or "1"), parse(c.then)) for c in real.schema.constraints]
    return [
        RowConstraint(when, then, then.assignments(real))
        for when, then in pairs
        if {*when.columns, *then.columns} <= set(real.features)
    ]


def rules_setting(rules: Sequence[RowConstraint], column: str, made: Table) -> list[RowConstraint]:
    """Those that set the column, and that `made` has the columns to decide."""
    return [r for r in rules if column in r.sets and set(r.when.columns) <= made.columns.keys()]


def imposed(rules: Sequence[RowConstraint], column: str, drawn: Floats, made: Table) -> Floats:
    for rule in rules_setting(rules, column, made):
        drawn = np.where(rule.applies(made), rule.sets[column], drawn)
    return drawn


def lawful(rules: Sequence[RowConstraint], draw: Callable[[Ints], Table], count: int) -> Table:
    """`draw` makes the rows whose numbers it is given. One that breaks a rule is drawn again."""
    made = draw(np.arange(count))
    rules = [rule for rule in rules if rule.columns <= made.columns.keys()]
    pending = np.flatnonzero(_broken(rules, made))
    if not len(pending):
        return made
    values = {name: made.values(name).copy() for name in made.columns}
    for _ in range(_ROUNDS):
        each = max(count, _FEWEST_CANDIDATES) // len(pending)
        candidates = draw(pending.repeat(each))
        good = ~_broken(rules, candidates).reshape(-1, each)
        mended = good.any(axis=1)
        chosen = (np.arange(len(pending)) * each + good.argmax(axis=1))[mended]
        for name, column in values.items():
            column[pending[mended]] = candidates.values(name)[chosen]
        if not len(pending := pending[~mended]):
            return made.with_values(values, made.person)
    worst = max(rules, key=lambda rule: rule.is_broken(candidates).sum())
    raise InputError(
        f"Too few synthetic rows meet the constraint `{worst.then.text}`. Check that the real "
        "rows do. If it is a formula, declare it under [derived]."
    )


def _broken(rules: Sequence[RowConstraint], table: Table) -> Mask:
    broken = np.zeros(len(table), dtype=bool)
    for rule in rules:
        broken |= rule.is_broken(table)
    return broken

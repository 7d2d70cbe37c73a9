"""What every row must keep: the schema's constraints, and the orderings of the real data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gatekeeper.data.expressions import Expression, parse
from gatekeeper.data.orderings import Ordering, row_orderings
from gatekeeper.data.schema import Constraint
from gatekeeper.data.table import Ints, Mask, Table


@dataclass(frozen=True)
class RowConstraint:
    """One such as `then = "nociga == -8"` also says what to set."""

    when: Expression
    then: Expression
    sets: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, constraint: Constraint) -> "RowConstraint":
        return cls(parse(constraint.when or "1"), parse(constraint.then))

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.when.columns, *self.then.columns)))

    def applies(self, table: Table) -> Mask:
        return np.asarray(self.when.evaluate(table) == 1)

    def is_broken(self, table: Table) -> Mask:
        return np.asarray(self.applies(table) & (self.then.evaluate(table) == 0))


Requirement = RowConstraint | Ordering


def constraints_of(real: Table) -> list[RowConstraint]:
    """Those that need no identifier, no free text and no other table."""
    return [
        replace(each, sets=each.then.assignments(real))
        for each in map(RowConstraint.of, real.schema.constraints)
        if set(each.columns) <= set(real.features)
    ]


def requirements_of(real: Table) -> list[Requirement]:
    return [*constraints_of(real), *row_orderings(real)]


def breaches(requirements: Sequence[Requirement], table: Table) -> Ints:
    """How many of them each row breaks."""
    broken = [each.is_broken(table) for each in requirements]
    return np.asarray(np.sum([np.zeros(len(table), np.int64), *broken], axis=0))


def inputs(real: Table, names: Sequence[str]) -> list[str]:
    """The named columns, with each derived one replaced by those that it is worked out from."""
    derived = real.schema.derived
    found = (inputs(real, parse(derived[n]).columns) if n in derived else [n] for n in names)
    return [
        name for name in dict.fromkeys(n for each in found for n in each) if name in real.features
    ]

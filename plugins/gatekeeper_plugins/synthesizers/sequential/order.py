"""The order in which sequential synthesis visits the columns."""

from collections.abc import Mapping, Sequence

from gatekeeper.plugin import Table
from gatekeeper.plugin.schema import parse
from gatekeeper.plugin.synthesis import RowConstraint, inputs
from gatekeeper_plugins.synthesizers.bins import BINS


def visit_order(
    real: Table,
    first: Sequence[str],
    predictors: Mapping[str, Sequence[str]],
    constraints: Sequence[RowConstraint],
) -> list[str]:
    """`first`, then the file's order, with columns of very many labels last, since they predict
    poorly. A column is brought forward if an earlier one's predictors, constraint or formula need
    it."""
    needs = {name: list(predictors.get(name, ())) for name in real.features}
    for constraint in constraints:
        for name in inputs(real, constraint.then.columns):
            needs[name] += constraint.when.columns
    for name in needs.keys() & real.schema.derived.keys():
        needs[name] = [c for c in parse(real.schema.derived[name]).columns if c in needs]
    order: list[str] = []
    seen = set()

    def visit(name: str) -> None:
        if name not in seen:
            seen.add(name)
            for needed in needs[name]:
                visit(needed)
            order.append(name)

    drawn = [name for name in real.features if name not in real.schema.derived]
    for name in (*first, *sorted(drawn, key=lambda name: len(real.columns[name].labels) >= BINS)):
        visit(name)
    return [name for name in order if name not in real.schema.derived]

"""Make drawn rows keep the schema's constraints, which may name their ancestors' columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gatekeeper.plugin import Table
from gatekeeper.plugin.links import Ordering
from gatekeeper.plugin.synthesis import constraints_of, enforce
from gatekeeper_plugins.synthesizers.linked.partial_table import AUXILIARY, PartialTable


def mend(
    sheet: PartialTable,
    real: Table,
    free: Sequence[str],
    orderings: Sequence[Ordering],
    rng: np.random.Generator,
) -> None:
    """Only the `free` columns change. `real` holds the sheet's real rows."""
    if not real.schema.constraints or not len(sheet.made_person):
        return
    derived = [(real.columns[n], real.values(n)) for n in real.schema.derived if n in real.features]
    source, made = sheet.real_table(derived), sheet.made_table()
    names = [name for name in source.columns if not name.startswith(AUXILIARY)]
    source, made = (replace(t.select(names), schema=real.schema) for t in (source, made))
    fixed = set(names) - {*free, *real.schema.derived}
    made = enforce(source, made, rng, fixed, [*constraints_of(source), *orderings])
    for name in free:
        sheet.made[name] = made.values(name)

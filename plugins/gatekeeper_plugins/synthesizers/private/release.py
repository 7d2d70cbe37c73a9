"""From the real table to a release: count the people, bin each column, fit, and draw."""

import math

import numpy as np
import pandas as pd

from gatekeeper.plugin import Ints, Table, stored
from gatekeeper.plugin.schema import ColumnSchema
from gatekeeper_plugins.synthesizers.private.accounting import Accountant
from gatekeeper_plugins.synthesizers.private.amounts import bin_amounts, looks_needed
from gatekeeper_plugins.synthesizers.private.bins import Allowance, Binning
from gatekeeper_plugins.synthesizers.private.labels import bin_labels
from gatekeeper_plugins.synthesizers.private.selection import fit_privately

COUNTING = 0.005  # of the budget
LABEL_LOOKS = 4  # naming a label takes far more people than counting a listed one


def release(
    real: Table, accountant: Accountant, people: int | None, rng: np.random.Generator
) -> Table:
    binnings, columns = zip(*binned(real, accountant), strict=True)
    model = fit_privately(np.array(columns), [each.size for each in binnings], accountant, rng)
    rows = model.rows(people or max(1, round(model.total)), rng)
    cells = {
        each.column.name: stored(each.column, each.values(bins, rng))
        for each, bins in zip(binnings, rows, strict=True)
    }
    made = {each.column.name: each.column for each in binnings}
    return Table(real.name, made, pd.DataFrame(cells), np.arange(rows.shape[1]), real.schema)


def binned(real: Table, accountant: Accountant) -> list[tuple[Binning, Ints]]:
    """The fewer the people, the larger the share that goes on learning each column's values."""
    names = real.features
    people = max(1.0, accountant.counts(np.array([len(real)]), accountant.rho * COUNTING)[0])
    signal = people * math.sqrt(accountant.rho / len(names))  # people, in units of noise
    share = np.clip(5 / math.sqrt(signal), 0.1, 0.6)
    look = float(accountant.rho * share / (LABEL_LOOKS * len(names)))
    look = min(look, accountant.rho * 0.7 / sum(_looks(real, name) for name in names))
    bins = round(np.clip(1.1 * signal ** (1 / 3), 3, 12))
    found = []
    for name in names:
        is_numeric = real.columns[name].is_numeric
        rho = look if is_numeric else look * _looks(real, name)
        allowance = Allowance(rho, accountant.delta / len(names), people, bins)
        found.append((bin_amounts if is_numeric else bin_labels)(real, name, accountant, allowance))
    return found


def _looks(real: Table, name: str) -> float:
    declared = real.schema.columns.get(name, ColumnSchema())
    if real.columns[name].is_numeric:
        return looks_needed(declared)
    return 1 if declared.labels else LABEL_LOOKS

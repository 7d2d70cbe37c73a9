"""Training data with canaries: people who go in, or stay out, by a coin that no program can see.

The coins follow from the seed and the digest of the whole real file. A program gets only part of
that file, so it cannot toss them again, while the custodian can, and needs to store nothing.
"""

from dataclasses import dataclass, replace

import numpy as np

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.expressions import parse
from gatekeeper.data.schema import ColumnType
from gatekeeper.data.table import Ints, Mask, Table
from gatekeeper.errors import InputError
from gatekeeper.model.study import seeded

FEWEST_PEOPLE = 100
_MOST_CANARIES = 1000
_CANARY_SHARE = 0.25
_HOLDOUT_SHARE = 0.2
# Of the people, for each kind. More would change what an honest synthesizer learns.
_ODD_SHARE, _MOST_ODD = 0.01, 50


@dataclass(frozen=True, repr=False)
class Trial:
    everyone: Dataset  # with every canary, whichever way its coin fell
    training: Dataset
    holdout: Dataset
    canaries: Ints
    planted: Mask


def set_up_trial(real: Dataset, seed: int) -> Trial:
    people = len(real.persons)
    if people < FEWEST_PEOPLE:
        raise InputError(f"{real.name}: an audit needs {FEWEST_PEOPLE} people or more.")
    rng = seeded(seed, "audit", *(file.sha256 for file in real.files))
    count = min(_MOST_CANARIES, round(_CANARY_SHARE * people))
    odd = min(_MOST_ODD, round(_ODD_SHARE * people))
    cuts = [count, count + round(_HOLDOUT_SHARE * (people - count))]
    canaries, held, bystanders = np.split(rng.permutation(real.persons), cuts)
    root = _with_rare_labels(
        _with_outliers(real.root, canaries[:odd], rng), canaries[odd : 2 * odd], rng
    )
    everyone = replace(real, tables={**real.tables, root.name: root}, files=())
    canaries, planted = rng.permutation(canaries), rng.random(count) < 0.5
    # The holdout gets canaries in the same proportion, so that it stays the same population.
    spare = canaries[~planted][: round(planted.sum() * len(held) / len(bystanders))]
    training = _shuffled(everyone.take_people(np.append(bystanders, canaries[planted])), rng)
    holdout = everyone.take_people(np.append(held, spare))
    return Trial(everyone, training, holdout, canaries, planted)


def _shuffled(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    """People in random order, so that a canary does not stand out in a sorted file."""
    places = rng.permutation(dataset.persons.max() + 1)
    tables = {
        name: table.take(np.argsort(places[table.person], kind="stable"))
        for name, table in dataset.tables.items()
    }
    return replace(dataset, tables=tables)


def _free_columns(table: Table) -> list[str]:
    """Those that can change without breaking a formula, a constraint or an order."""
    schema = table.schema
    rules = [text for c in schema.constraints for text in (c.when, c.then) if text]
    bound = {name for text in (*schema.derived.values(), *rules) for name in parse(text).columns}
    return [name for name in table.features if name not in {*bound, *schema.derived, schema.order}]


def _with_outliers(table: Table, persons: Ints, rng: np.random.Generator) -> Table:
    """Each of these people gets one amount somewhat beyond the real maximum."""
    amounts = {n: table.amounts(n) for n in _free_columns(table) if table.columns[n].is_numeric}
    names = [name for name, values in amounts.items() if len(np.unique(values)) > 20]
    frame = table.frame.copy()
    for person in persons if names else ():
        name = names[rng.integers(len(names))]
        beyond = np.nanmax(amounts[name]) + rng.uniform(0.2, 2) * np.nanstd(amounts[name])
        decimals = table.columns[name].decimals
        frame.loc[table.person == person, name] = round(beyond, 6 if decimals is None else decimals)
    return replace(table, frame=frame)


def _with_rare_labels(table: Table, persons: Ints, rng: np.random.Generator) -> Table:
    """Each of these people gets one label that no one else has."""
    columns, frame = dict(table.columns), table.frame.copy()
    names = [
        name
        for name in _free_columns(table)
        if columns[name].type is ColumnType.CATEGORY and len(columns[name].labels) > 3
    ]
    for person in persons if names else ():
        column = columns[names[rng.integers(len(names))]]
        label = "".join(rng.choice(list("bcdfghklmnprstvz"), 10))
        labels, spellings = (*column.labels, label), (*column.spellings, label)
        columns[column.name] = replace(column, labels=labels, spellings=spellings)
        frame[column.name] = frame[column.name].cat.add_categories(label)
        frame.loc[table.person == person, column.name] = label
    return replace(table, columns=columns, frame=frame)

"""The synthesizer `linked`, after Oehm's "Synthesising Multiple Linked Data Sets and Sequences".

His method hands each synthetic person a real donor's id and number of visits. This has no donors.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from gatekeeper.plugin import Dataset, Ints, Protection, Synthesizer, Table, protect
from gatekeeper.plugin.links import NO_ROW
from gatekeeper.plugin.registry import installed
from gatekeeper.workers import in_threads
from gatekeeper_plugins.synthesizers.linked.generations import Generations
from gatekeeper_plugins.synthesizers.linked.keys import KeyMaker
from gatekeeper_plugins.synthesizers.linked.partial_table import table_of

BLOCK = 1_000_000  # rows, real or synthetic, that are worked on together
_AT_ONCE = 4  # blocks, however many cores there are, since each takes about a gigabyte

Block = dict[str, tuple[Table, Ints]]  # each table, and its rows' parents


class _Part(NamedTuple):
    persons: Ints | None  # the real people to learn from, unless that is everyone
    people: int  # to make
    rng: np.random.Generator


class Linked(Synthesizer):
    """Draws people, and then gives each their children. Times keep the real data's orderings, and
    values follow the parent and the person's earlier rows.
    """

    name = "linked"
    linked = True
    protection = Protection.OWN

    clusters: int = Field(default=20, ge=1, le=200)
    leaf: int = Field(default=20, ge=1)
    dates: str | None = None  # a column model for each table's order column, such as "hmm"
    date_settings: dict[str, Any] = Field(default_factory=dict)

    def synthesize(self, real: Dataset, people: int, rng: np.random.Generator) -> Dataset:
        parts = list(_parts(real, people, rng))
        blocks: list[Block] = []
        for start in range(0, len(parts), _AT_ONCE):
            blocks += in_threads(partial(self._block, real), parts[start : start + _AT_ONCE])
        joined = {name: _joined(real, name, blocks, rng) for name in real.tables}
        del blocks
        tables = {name: table for name, (table, _) in joined.items()}
        parents = {name: rows for name, (_, rows) in joined.items()}
        return Dataset(KeyMaker(real, tables, parents, rng).tables(), real.schema)

    def _block(self, whole: Dataset, part: _Part) -> Block:
        real, rng = whole if part.persons is None else whole.take_people(part.persons), part.rng
        model = self.dates or ("hmm" if self.date_settings else None)
        dates = installed().column_models.build(model, self.date_settings) if model else None
        drawn = Generations(real, self.leaf, dates, rng).draw(part.people, self.clusters)
        block = {}
        for name, source in real.tables.items():
            rows, features = drawn.get(name), source.features
            values = {c: rows.sheet.made[c] for c in rows.own} if rows else {}
            person, parent = (
                (rows.sheet.made_person, rows.parent) if rows else [np.empty(0, int)] * 2
            )
            values = values if rows else {column: np.empty(0) for column in features}
            block[name] = table_of(source.columns, values, person), parent
        return block


def _parts(real: Dataset, people: int, rng: np.random.Generator) -> Iterator[_Part]:
    """Random groups of real people, each with how many people to make from it. Each group has
    models of its own, which keeps the memory bounded and the time linear."""
    rows = sum(map(len, real.tables.values()))
    groups = min(ceil(rows / BLOCK), ceil(real.root.people / 1000))
    blocks = min(people, max(groups, ceil(rows * people / real.root.people / BLOCK)))
    dealt = np.array_split(rng.permutation(real.persons), groups)
    for block, own in enumerate(rng.spawn(blocks) if blocks > 1 else [rng]):
        yield _Part(dealt[block % groups] if groups > 1 else None, (people + block) // blocks, own)


def _joined(
    real: Dataset, name: str, blocks: Sequence[Block], rng: np.random.Generator
) -> tuple[Table, Ints]:
    link, tables = real.tables[name].schema.parent, [block[name][0] for block in blocks]
    person, parents, people, rows = [], [], 0, 0
    for block, table in zip(blocks, tables, strict=True):
        person.append(table.person + people)
        parents.append(np.where(block[name][1] == NO_ROW, NO_ROW, block[name][1] + rows))
        people += block[real.root.name][0].person.max(initial=-1) + 1
        rows += len(block[link.table][0]) if link else 0
    values = {c: np.concatenate([table.values(c) for table in tables]) for c in tables[0].columns}
    for column in real.tables[name].categorical if blocks[1:] else ():
        if column in values:  # a block cannot tell which labels the whole table gets made up
            values[column] = protect(real.tables[name], column, values[column], rng)
    table = table_of(real.tables[name].columns, values, np.concatenate(person))
    return table, np.concatenate(parents)

"""From what any synthesizer returns to a whole release."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from gatekeeper.data.completion import fresh_identifiers, with_derived
from gatekeeper.data.dataset import Dataset
from gatekeeper.data.lookups import Lookup
from gatekeeper.data.schema import ColumnType
from gatekeeper.data.table import Column, Table, stored
from gatekeeper.errors import PluginError
from gatekeeper.synthesis.labels import aligned, generalised, has_many_labels
from gatekeeper.synthesis.lookup_keys import with_random_keys
from gatekeeper.synthesis.protection import protect
from gatekeeper.synthesis.spans import protect_spans, spans_in


def as_source(real: Table, made: Table, synthesizer: str) -> Table:
    """`made`, checked, without derived columns, and with labels numbered as in `real`."""
    made = made.select(real.columns.keys() - real.schema.derived.keys())
    for name in (name for name in real.features if name not in real.schema.derived):
        if name not in made.columns:
            raise PluginError(f"The synthesizer '{synthesizer}' left out the column '{name}'.")
        is_numeric = real.columns[name].is_numeric
        if made.columns[name].is_numeric != is_numeric or np.isinf(made.values(name)).any():
            raise PluginError(f"The synthesizer '{synthesizer}' gave '{name}' another type.")
        if not is_numeric:
            made = aligned(made, real.columns[name])
    columns = {n: real.columns[n] if c.is_numeric else c for n, c in made.columns.items()}
    frame = made.frame.reset_index(drop=True).copy()
    return Table(real.name, columns, frame, made.person, real.schema)


def with_protected_values(real: Table, made: Table, rng: np.random.Generator) -> Table:
    """A time that follows another closely moves with it, so that the span between them survives."""
    names = [name for name in real.features if name in made.columns]
    spans, values = spans_in(real, names), {}
    for name in names:
        values[name] = protect(real, name, made.values(name), rng)
        if span := spans.get(name):
            moved = span.targets(
                values[span.anchor.name], protect_spans(real, span, span.of(made), rng)
            )
            follows = span.covers(values[span.anchor.name], moved) & span.fits(moved)
            values[name] = np.where(follows, moved, values[name])
    cells = {name: stored(made.columns[name], line) for name, line in values.items()}
    return replace(made, frame=pd.DataFrame({n: cells.get(n, made.frame[n]) for n in made.columns}))


def with_generalised_labels(
    real: Table, made: Table, lookups: Mapping[str, Lookup], rng: np.random.Generator
) -> Table:
    keys = {c for key in real.schema.references if key.table in lookups for c in key.columns}
    for name in made.categorical:
        if name not in keys and has_many_labels(real, name):
            made = generalised(real, made, name, rng)
    return with_random_keys(real, made, lookups, rng)


def without_real_names(real: Dataset, tables: Mapping[str, Table]) -> dict[str, Table]:
    """A real identifier becomes a fresh one, the same in every table. Real free text is blanked."""
    taken = _texts(real.tables, ColumnType.IDENTIFIER)
    used = _texts(tables, ColumnType.IDENTIFIER)
    found = [text for text in used if text in taken]
    fresh = fresh_identifiers(Column("", ColumnType.IDENTIFIER, labels=[*taken, *used]), len(found))
    others = dict.fromkeys(_texts(real.tables, ColumnType.TEXT), "") | dict(
        zip(found, fresh, strict=True)
    )
    cleaned = dict(tables)
    for name, table in tables.items():
        for column in _named(real, name, table):
            cells = table.frame[column].astype(object).fillna("")
            texts = [others.get(text, text) for text in map(str, cells)]
            cleaned[name] = cleaned[name].with_labels(
                column, texts, real.tables[name].columns[column]
            )
    return cleaned


def with_all_columns(real: Table, made: Table) -> Table:
    """Missing identifiers are fresh. Free text stays blank, since any of it may name a person."""
    for name, column in real.columns.items():
        if name not in made.columns and name not in real.schema.derived:
            is_text = column.type is ColumnType.TEXT
            texts = [""] * len(made) if is_text else fresh_identifiers(column, len(made))
            made = made.with_labels(name, texts, column)
    made = with_derived(real, made)
    columns = {name: made.columns[name] for name in real.columns}
    return Table(real.name, columns, made.frame[list(columns)], made.person, real.schema)


def _named(real: Dataset, name: str, table: Table) -> list[str]:
    """The columns of identifiers and free text, but for keys into a lookup table."""
    own = real.tables[name]
    public = {
        c for key in own.schema.foreign_keys if key.table in real.lookups for c in key.columns
    }
    return [column for column in table.columns if column not in {*own.features, *public}]


def _texts(tables: Mapping[str, Table], kind: ColumnType) -> Collection[str]:
    """In the order in which they first appear."""
    columns = (t.frame[n] for t in tables.values() for n, c in t.columns.items() if c.type is kind)
    return dict.fromkeys(text for cells in columns for text in cells.dropna().unique())

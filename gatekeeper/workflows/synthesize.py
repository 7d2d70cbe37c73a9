"""Make a release: run a synthesizer plugin, and fill in what it may leave out."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gatekeeper.data.completion import fresh_identifiers, with_derived
from gatekeeper.data.dataset import Dataset
from gatekeeper.data.declared import load_schema
from gatekeeper.data.io.dtypes import typed_like
from gatekeeper.data.io.write import to_frame
from gatekeeper.data.load import SchemaSource, Source, read_real
from gatekeeper.data.schema import ColumnType
from gatekeeper.data.table import Table
from gatekeeper.errors import InputError, PluginError, near_miss
from gatekeeper.model.study import seeded
from gatekeeper.plugin.kinds import Synthesizer
from gatekeeper.plugin.registry import installed

DEFAULT = "cart"
DEFAULT_FOR_LINKED = "linked"
MOST_CELLS = 500_000_000


def synthesize(
    real: Source,
    *,
    method: str | None = None,
    rows: int | None = None,
    schema: SchemaSource | None = None,
    seed: int = 0,
    sheet: str | None = None,
    encoding: str | None = None,
    **settings: Any,
) -> pd.DataFrame | dict[str, pd.DataFrame]:
    """Make a release of `rows` people, by default as many as there are. Nothing is written.

    The method is `cart` unless named, or `linked` for linked tables, which give a dict. Further
    keywords are the synthesizer's settings. Bad input raises a `GatekeeperError`.
    """
    source = read_real(real, load_schema(schema, encoding), sheet)
    release = make_release(source, choose_synthesizer(source, method, settings), rows, seed)
    frames = {name: to_frame(table) for name, table in release.tables.items()}
    if isinstance(real, Mapping):
        return {name: typed_like(real[name], frame) for name, frame in frames.items()}
    if isinstance(real, pd.DataFrame):
        return typed_like(real, frames[release.root.name])
    return frames if len(frames) > 1 else frames[release.root.name]


def choose_synthesizer(
    real: Dataset, method: str | None = None, settings: Mapping[str, Any] | None = None
) -> Synthesizer:
    """The named synthesizer, with the schema's settings and, over those, the given ones."""
    catalogue = installed().synthesizers
    for name in real.schema.synthesis.keys() - catalogue.classes.keys():
        hint = near_miss(name, catalogue.classes)
        raise InputError(f"The schema has settings for '{name}', which is no synthesizer. {hint}")
    if method is None:
        method = DEFAULT_FOR_LINKED if _is_linked(real) else DEFAULT
    return catalogue.build(method, overlaid(real.schema.synthesis.get(method, {}), settings or {}))


def overlaid(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Settings merged key by key, at every depth. The last layer wins."""
    merged: dict[str, Any] = {}
    for key, value in (setting for layer in layers for setting in layer.items()):
        nested = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = overlaid(merged[key], value) if nested else value
    return merged


def make_release(real: Dataset, synthesizer: Synthesizer, people: int | None, seed: int) -> Dataset:
    """Every table and column of `real`, for that many new people, or as many as it has."""
    people = real.root.people if people is None else people
    _require_possible(real, synthesizer, people)
    made = synthesizer.synthesize(real, people, seeded(seed, "synthesis"))
    for name in real.tables.keys() - made.tables.keys():
        raise PluginError(f"The synthesizer '{synthesizer.name}' left out the table '{name}'.")
    tables = {n: _completed(t, made.tables[n], synthesizer.name) for n, t in real.tables.items()}
    return Dataset(tables, real.schema, synthesizer.name)


def _is_linked(real: Dataset) -> bool:
    return len(real.tables) > 1 or real.root.people < len(real.root)


def _require_possible(real: Dataset, synthesizer: Synthesizer, people: int) -> None:
    if _is_linked(real) and not synthesizer.linked:
        raise InputError(
            f"'{synthesizer.name}' makes one row for each person, and {real.name} has more. "
            f"Use the method '{DEFAULT_FOR_LINKED}'."
        )
    if not any(table.features for table in real.tables.values()):
        raise InputError(
            f"{real.name}: has only identifiers and free text, so there is nothing to synthesize. "
            "If a column holds categories or numbers, declare its type in a schema."
        )
    cells = sum(len(table) * len(table.columns) for table in real.tables.values())
    most = MOST_CELLS * real.root.people // cells
    if not isinstance(people, int | np.integer) or not 1 <= people <= most:
        raise InputError(f"The number of rows must be a whole number from 1 to {most:,}.")


def _completed(real: Table, made: Table, synthesizer: str) -> Table:
    """Free text stays blank, since any of it may name a person."""
    made = made.select(real.columns.keys() - real.schema.derived.keys())
    for name, column in real.columns.items():
        if name in made.columns or name in real.schema.derived:
            continue
        if column.is_numeric or column.is_categorical:
            raise PluginError(f"The synthesizer '{synthesizer}' left out the column '{name}'.")
        is_text = column.type is ColumnType.TEXT
        texts = [""] * len(made) if is_text else fresh_identifiers(column, len(made))
        made = made.with_labels(name, texts, column)
    made = with_derived(real, made)
    columns = {name: made.columns[name] for name in real.columns}
    return Table(real.name, columns, made.frame[list(columns)], made.person, real.schema)

"""Fresh keys that join the synthetic tables, and that no real row has."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from gatekeeper.data.completion import fresh_identifiers
from gatekeeper.plugin import Dataset, Ints, Table


def with_fresh_keys(
    real: Dataset, made: Mapping[str, Table], parent_rows: Mapping[str, Ints]
) -> dict[str, Table]:
    """A column that is named like an ancestor's key gets that key too."""
    keys: dict[str, dict[str, NDArray[np.object_]]] = {}
    tables = {}
    for name, source in real.tables.items():
        table, schema = made[name], source.schema
        own = keys[name] = {}
        for column, row in ((schema.key, np.arange(len(table))), (schema.person, table.person)):
            if isinstance(column, str):
                fresh = fresh_identifiers(source.columns[column], int(row.max(initial=0)) + 1)
                own[column] = np.array(fresh, object)[row]
        if link := schema.parent:
            inherited = {n: texts[parent_rows[name]] for n, texts in keys[link.table].items()}
            keys[name] = own = inherited | own
            if isinstance(link.column, str):
                own[link.column] = inherited[str(real.tables[link.table].schema.key)]
        for column in own.keys() & (source.columns.keys() - set(source.features)):
            table = table.with_labels(column, own[column], source.columns[column])
        tables[name] = table
    return tables

"""Run a differentially private synthesizer, so that nothing else depends on the real rows.

Reading settles much from all of a column's cells: its precision, each label's spelling, the words
that mean a blank. One person can change those, so they are taken away before the synthesizer runs.
What is written afterwards follows from its output and the schema alone.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.inference.cells.precision import decimals_of
from gatekeeper.data.inference.cells.text import NEVER_LABELS, among, trimmed
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.names import names_a_person
from gatekeeper.data.schema import ColumnSchema, ColumnType
from gatekeeper.data.table import Column, Form, Table
from gatekeeper.errors import InputError, PluginError
from gatekeeper.model.study import seeded
from gatekeeper.plugin.kinds import PrivateSynthesizer


def make_private_release(
    real: Dataset, sheet: Sheet, synthesizer: PrivateSynthesizer, people: int | None, seed: int
) -> Dataset:
    """`sheet` holds the real table's cells as its file has them."""
    _require_one_row_each(real, synthesizer.name)
    source = _cell_by_cell(real.root, sheet)
    given = Dataset({source.name: source.select(source.features)}, real.schema, real.name)
    made = synthesizer.synthesize(given, people, seeded(seed, "synthesis")).root
    for name in set(source.features) - made.columns.keys():
        raise PluginError(f"The synthesizer '{synthesizer.name}' left out the column '{name}'.")
    return Dataset({source.name: _completed(source, made)}, real.schema, synthesizer.name)


def _require_one_row_each(real: Dataset, method: str) -> None:
    table = real.root
    numbers = (
        table.labels(n) for n in table.columns if n not in table.features and names_a_person(n)
    )
    is_repeated = any(pd.Series(labels[labels >= 0]).duplicated().any() for labels in numbers)
    if len(real.tables) > 1 or table.people < len(table) or is_repeated:
        raise InputError(
            f"{real.name}: a person has several rows or tables, and '{method}' protects one row "
            "for each person. Sum each person up in one row of one table first."
        )


def _cell_by_cell(real: Table, sheet: Sheet) -> Table:
    """Each cell follows from its own row alone, and each column from its type and the schema."""
    table = Table(real.name, {}, pd.DataFrame(index=real.frame.index), real.person, real.schema)
    for name, column in real.columns.items():
        declared = real.schema.columns.get(name, ColumnSchema())
        if column.computed:
            continue
        if column.is_numeric:
            kind = ColumnType.DATE if column.type is ColumnType.DATE else ColumnType.NUMBER
            values = np.where(
                np.isin(real.values(name), declared.codes), real.values(name), real.amounts(name)
            )
            table = table.with_column(Column(name, kind, declared.role, declared.codes), values)
        elif column.is_categorical:
            table = table.with_column(*_as_spelt(real, column, sheet, declared))
        else:
            blank = pd.Categorical.from_codes(np.full(len(real), -1), pd.Index([], dtype="str"))
            table = table.with_column(Column(name, column.type, column.role), blank)
    return table


def _as_spelt(
    real: Table, column: Column, sheet: Sheet, declared: ColumnSchema
) -> tuple[Column, pd.Categorical]:
    cells = sheet.columns[column.name]
    if cells.is_text and not cells.value_labels:
        is_blank = among(cells.folded, {*NEVER_LABELS, *cells.missing, *(declared.blanks or ())})
        written = pd.Series(pd.array(trimmed(cells.written), dtype="str")).mask(is_blank)
        spelt = pd.Series(written.array.take(cells.at))
    else:  # a number, a truth or a file's own value label has one spelling
        spelt = pd.Series(
            pd.array([*column.spellings], dtype="str").take(
                real.labels(column.name), allow_fill=True
            )
        )
    labels = pd.Categorical(spelt)
    own = tuple(labels.categories)
    form = Form(numerals=cells.numbers is not None)
    return Column(column.name, ColumnType.CATEGORY, declared.role, (), own, own, form=form), labels


def _completed(source: Table, made: Table) -> Table:
    for name in made.features:
        made = made.with_column(*_as_made(made, name))
    for name, column in source.columns.items():
        if name not in source.features:
            is_text = column.type is ColumnType.TEXT
            texts = ["" if is_text else f"syn-{number + 1}" for number in range(len(made))]
            made = made.with_labels(name, texts, column)
    columns = {name: made.columns[name] for name in source.columns}
    return Table(source.name, columns, made.frame[list(columns)], made.person, source.schema)


def _as_made(made: Table, name: str) -> tuple[Column, "np.ndarray | pd.Categorical"]:
    """With only the labels and the decimals that the output itself has."""
    column = made.columns[name]
    if column.is_categorical:
        used = np.unique(made.labels(name)[made.labels(name) >= 0])
        spellings = tuple((column.spellings or column.labels)[at] for at in used)
        cells = pd.Categorical(made.frame[name]).remove_unused_categories()
        return replace(column, labels=tuple(cells.categories), spellings=spellings), cells
    values = made.values(name)
    values = values if column.decimals is None else values.round(column.decimals) + 0.0
    decimals = decimals_of(values)
    is_whole = decimals == 0 and column.type is not ColumnType.DATE
    return replace(
        column, type=ColumnType.INTEGER if is_whole else column.type, decimals=decimals
    ), values

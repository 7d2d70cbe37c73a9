"""Run a differentially private synthesizer, so that nothing else depends on the real rows.

Reading settles much from all of a column's cells: its precision, each label's spelling, the words
that mean a blank. One person can change those, so they are taken away before the synthesizer runs.
What is written afterwards follows from its output and the schema alone.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from gatekeeper.data.completion import at_precision
from gatekeeper.data.dataset import Dataset
from gatekeeper.data.derived import completed
from gatekeeper.data.inference.cells.precision import decimals_of
from gatekeeper.data.inference.cells.text import NEVER_LABELS, among, trimmed
from gatekeeper.data.inference.cells.units import UnitNotation
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.names import names_a_person
from gatekeeper.data.schema import ColumnSchema, ColumnType
from gatekeeper.data.table import Column, Floats, Form, Table, stored
from gatekeeper.errors import InputError, PluginError
from gatekeeper.model.study import seeded
from gatekeeper.plugin.kinds import PrivateSynthesizer
from gatekeeper.synthesis.constraints import RowConstraint, breaches

REDRAWS = 20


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
    made = _constrained(_completed(source, made), seeded(seed, "constraints"))
    names = [name for name, column in real.root.columns.items() if not column.computed]
    columns = {name: replace(made.columns[name], computed=False) for name in names}
    made = Table(source.name, columns, made.frame[names], made.person, source.schema)
    return Dataset({source.name: made}, real.schema, synthesizer.name)


def _require_one_row_each(real: Dataset, method: str) -> None:
    table = real.root
    numbers = (
        table.labels(n) for n in table.columns if n not in table.features and names_a_person(n)
    )
    is_repeated = any(pd.Series(labels[labels >= 0]).duplicated().any() for labels in numbers)
    if real.has_several_tables or table.people < len(table) or is_repeated:
        raise InputError(
            f"{real.name}: a person has several rows or tables, and '{method}' protects one row "
            "for each person. Sum each person up in one row of one table first."
        )


def _cell_by_cell(real: Table, sheet: Sheet) -> Table:
    """Each cell follows from its own row alone, and each column from its type and the schema."""
    table = Table(real.name, {}, pd.DataFrame(index=real.frame.index), real.person, real.schema)
    for name, column in real.columns.items():
        declared = real.schema.columns.get(name, ColumnSchema())
        if name in real.schema.derived:
            continue
        if column.is_numeric:
            table = table.with_column(*_as_amounts(real, column, declared))
        elif column.is_categorical:
            table = table.with_column(*_as_spelt(real, column, sheet, declared))
        else:
            blank = pd.Categorical.from_codes(np.full(len(real), -1), pd.Index([], dtype="str"))
            table = table.with_column(Column(name, column.type, column.role), blank)
    return table


def _as_amounts(real: Table, column: Column, declared: ColumnSchema) -> tuple[Column, Floats]:
    """Only declared codes stay, and dates lose the source's way of writing them."""
    values = real.values(column.name)
    values = np.where(np.isin(values, declared.codes), values, real.amounts(column.name))
    if column.type is ColumnType.DATE:
        return Column(column.name, column.type, declared.role, declared.codes), values
    notation = column.form.notation
    if isinstance(notation, UnitNotation):
        notation = UnitNotation(notation.before, notation.after)
    form = Form(notation=notation)
    return Column(column.name, ColumnType.NUMBER, declared.role, declared.codes, form=form), values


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
    return made


def _constrained(made: Table, rng: np.random.Generator) -> Table:
    """With its derived columns. A row that breaks a rule takes cells from one that breaks none."""
    rules = [RowConstraint.of(each) for each in made.schema.constraints]
    named = [name for name in made.features if any(name in rule.then.columns for rule in rules)]
    for columns in [*[named] * REDRAWS, made.features]:
        is_broken = breaches(rules, completed(made)) > 0
        if not is_broken.any():
            break
        if is_broken.all():
            raise InputError("No synthetic row keeps the schema's constraints. Check them.")
        donors = np.arange(len(made))
        donors[is_broken] = rng.choice(np.flatnonzero(~is_broken), is_broken.sum())
        for name in columns:
            column = made.columns[name]
            made = made.with_column(column, stored(column, made.values(name)[donors]))
    return completed(made)


def _as_made(made: Table, name: str) -> tuple[Column, "Floats | pd.Categorical"]:
    """With only the labels and the decimals that the output itself has."""
    column = made.columns[name]
    if column.is_categorical:
        used = np.unique(made.labels(name)[made.labels(name) >= 0])
        spellings = tuple((column.spellings or column.labels)[at] for at in used)
        cells = pd.Categorical(made.frame[name]).remove_unused_categories()
        return replace(column, labels=tuple(cells.categories), spellings=spellings), cells
    values = at_precision(column, made.values(name))
    decimals = decimals_of(values)
    is_whole = decimals == 0 and column.type is not ColumnType.DATE
    return replace(
        column, type=ColumnType.INTEGER if is_whole else column.type, decimals=decimals
    ), values

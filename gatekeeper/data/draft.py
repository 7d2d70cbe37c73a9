"""How the real data was read, as a schema to edit. Read back, it changes nothing."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.inference.cells.dates import ORDERS
from gatekeeper.data.schema import ColumnSchema, ColumnType, toml_key, toml_text
from gatekeeper.data.table import Column, Table

_PREFACE = """\
# How Gatekeeper reads this data. Edit what is wrong, delete what you like, and pass the file with
# --schema: whatever it leaves out is inferred.
#
# For a column:
#   type = "number"           or integer, category, boolean, date, text, identifier
#   role = "sensitive"        or quasi-identifier, identifier
#   codes = [-8]              numbers that are labels, not amounts
#   blanks = ["-999"]         what stands for a blank
#   decimal = ","             or "."
#   date_order = "day-first"  or month-first
"""
_LINKS = """\
#
# `people` names the table of people. For a table:
#   role = "lookup"           it describes no one, and is copied as it is
#   key = "id"                or several columns, as in ["patient_id", "visit_no"]
#   parent = { ... }          the foreign key to the row that it belongs to
#   references = [ ... ]      its other foreign keys
"""
_EXAMPLES = """\
# [{0}derived]
# bmi = "weight / (height / 100) ** 2"
#
# [[{0}constraints]]
# when = "smoke == 'NO'"
# then = "cigarettes == 0"
#
# [{0}prediction]
# target = "died"
"""


def drafted(real: Dataset) -> str:
    def heading(table: str) -> str:
        return f"tables.{toml_key(table)}." if real.has_several_tables else ""

    top = real.schema.model_dump(include={"format", "encoding", "people"}, exclude_none=True)
    lines = [_PREFACE + _LINKS * real.has_several_tables, *_pairs(top)]
    for name, table in real.tables.items():
        lines += _table(table, heading(name))
    for name, lookup in real.lookups.items():
        lines += ["", f"[tables.{toml_key(name)}]" + ("" if len(lookup) else "  # has no rows")]
        lines += _pairs(lookup.schema.model_dump(mode="json", exclude_defaults=True))
    for name, analysis in real.schema.analyses.items():
        lines += [
            "",
            f"[analyses.{toml_key(name)}]",
            *_pairs(analysis.model_dump(exclude_none=True)),
        ]
    for name, settings in real.schema.synthesis.items():
        lines += ["", f"[synthesis.{toml_key(name)}]", *_pairs(settings)]
    return "\n".join([*lines, "", _EXAMPLES.format(heading(real.root.name))])


def _table(table: Table, heading: str) -> Iterator[str]:
    keys = table.schema.model_dump(mode="json", exclude_defaults=True, exclude={"columns"})
    derived, constraints = keys.pop("derived", {}), keys.pop("constraints", ())
    prediction, references = keys.pop("prediction", {}), keys.pop("references", ())
    yield from ("", f"[{heading[:-1]}]") if heading else ()
    yield from _pairs(keys)
    if references:
        yield from ("references = [", *(f"    {_value(link)}," for link in references), "]")
    for name, column in table.columns.items():
        yield from ("", f"[{heading}columns.{toml_key(name)}]", *_column(table, column))
    sections = [(f"[{heading}derived]", derived), (f"[{heading}prediction]", prediction)]
    for title, section in (*sections, *((f"[[{heading}constraints]]", c) for c in constraints)):
        yield from ("", title, *_pairs(section)) if section else ()


def _column(table: Table, column: Column) -> Iterator[str]:
    declared = table.schema.columns.get(column.name, ColumnSchema())
    keys = declared.model_dump(mode="json", exclude_defaults=True, exclude={"type"})
    if column.form.style in ORDERS:
        keys["date_order"] = column.form.style
    elif column.form.style == ",":
        keys["decimal"] = ","
    if column.is_numeric and (blanks := sorted(column.form.blanks - {""})):
        keys["blanks"] = blanks
    # A declared type would refuse the cells that an inferred one takes as blank.
    # It would also read a time such as 1330 as a plain number.
    is_lossy = column.name in table.misfits or column.form.layout.startswith("hh")
    off = "# " if is_lossy and not declared.type else ""
    yield f'{off}type = "{column.type}"' + (f"  # {column.reading}" if column.reading else "")
    yield from _pairs(keys | ({"codes": column.numeric_codes} if column.numeric_codes else {}))
    if not column.numeric_codes and (code := _likely_code(table, column)) is not None:
        yield f"# codes = [{code}]  # its only negative value"


def _likely_code(table: Table, column: Column) -> int | None:
    if column.type not in (ColumnType.NUMBER, ColumnType.INTEGER):
        return None
    values = table.amounts(column.name)
    negative = np.unique(values[values < 0])
    return int(negative[0]) if len(negative) == 1 and negative[0] % 1 == 0 else None


def _pairs(keys: Mapping[str, Any]) -> list[str]:
    return [f"{toml_key(key)} = {_value(value)}" for key, value in keys.items()]


def _value(value: object) -> str:
    if isinstance(value, str):
        return toml_text(value)
    if isinstance(value, Mapping):
        return f"{{ {', '.join(_pairs(value))} }}"
    if isinstance(value, Sequence):
        return f"[{', '.join(map(_value, value))}]"
    return str(value).lower().removesuffix(".0")

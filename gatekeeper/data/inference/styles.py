"""Choose between two readings of one column: 1.234 or 1,234, and 1 February or January 2."""

import re
from collections.abc import Sequence

import numpy as np

from gatekeeper.data.inference.cells.dates import DAY_FIRST
from gatekeeper.data.inference.cells.quantities import Quantities
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.schema import toml_key
from gatekeeper.data.table import Floats
from gatekeeper.errors import InputError


def by_habit(readings: Sequence[Quantities], sheet: Sheet, name: str) -> Quantities | None:
    """The reading that the rest of the file, or the kind of file, calls for."""
    if len(readings) == 1:
        return readings[0]
    styles = {reading.style: reading for reading in readings}
    sample = sheet.columns[name].sample
    habits = sheet.habits & set(styles)
    if len(habits) == 1:
        # Between commas, another column's "1,2" is too weak a reason to make 1.234 a thousand.
        is_bold = habits == {","} and sheet.separator in ("", ",") and "." in "".join(sample)
        return None if is_bold else styles[habits.pop()]
    if readings[0].is_date:
        is_continental = all(re.match(r"\d+\.\d+\.", text) for text in sample)
        return styles[DAY_FIRST] if is_continental else None
    # Semicolons are what a spreadsheet writes where the comma is the decimal mark.
    only_commas = all("," in text for text in sample)
    in_doubt = sheet.separator == ";" or (sheet.separator in ("\t", "|") and only_commas)
    return None if in_doubt else styles["."]


def by_likeness(readings: Sequence[Quantities], real: Floats) -> Quantities | None:
    """The reading whose values lie clearly nearer to the real ones."""
    known = np.unique(real[~np.isnan(real)])
    if not len(known):
        return readings[0]

    def distance(reading: Quantities) -> float:
        values = reading.values[np.isfinite(reading.values)]
        after = np.searchsorted(known, values).clip(max=len(known) - 1)
        nearest = np.minimum(abs(known[after] - values), abs(known[(after - 1).clip(0)] - values))
        return float(nearest.mean())

    best, other = sorted(readings, key=distance)
    return best if distance(best) < distance(other) / 2 else None


def ambiguous(sheet: Sheet, name: str, is_date: bool) -> InputError:
    doubt, line, other = (
        ("the day or the month comes first", 'date_order = "day-first"', "month-first")
        if is_date
        else ("a point or comma marks decimals or thousands", 'decimal = ","', ".")
    )
    return InputError(
        f"{sheet.place}: column '{name}' does not show whether {doubt}. In the schema, under "
        f'[{sheet.heading}columns.{toml_key(name)}], write {line} (or "{other}").'
    )

"""Find the patient number of a long table, in which each person has several rows."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from gatekeeper.data import names
from gatekeeper.data.inference.cells.date_layouts import layouts_of
from gatekeeper.data.inference.cells.labels import Labels, labels_of
from gatekeeper.data.inference.cells.raw import SAMPLE, Cells
from gatekeeper.data.inference.model import vocabulary
from gatekeeper.data.io.sheet import Sheet

_FEWEST_PEOPLE = 10
_LEAST_REPEATS = 0.05  # of the rows
_FEWEST_DIFFERENCES = 10  # that chance would give, for their absence to show anything
_MOST_DIFFERENCES = 0.05  # of those, since a trait is sometimes mistyped
_IS_SERIAL = re.compile(r"[a-z]{0,6}[-_/ ]?\d[-\d]{2,}[a-z]?|[-\da-f]{16,}").fullmatch


def person_column(sheet: Sheet) -> str | None:
    """By its name, or else because rows that share it share their sex and date of birth."""
    named = [*filter(names.names_a_person, sheet.columns)]

    def prepared(name: str) -> object:
        """While one core numbers the people, the others start on what typing will need."""
        cells = sheet.columns[name]
        return labels_of(cells) if name in named else cells.is_text and cells.sample

    sheet.for_each(prepared, dict.fromkeys([*named, *sheet.columns] if named else []))
    found = [name for name in named if _repeats(labels_of(sheet.columns[name]))]
    found = found or list(_by_traits(sheet))
    return min(found, key=lambda name: len(labels_of(sheet.columns[name]).names), default=None)


def _repeats(labels: Labels) -> bool:
    people, rows = len(labels.names), int((labels.rows >= 0).sum())
    first = "\n".join(labels.names[: 2 * _FEWEST_PEOPLE].to_pylist())
    is_numbered = re.search(r"\d", first) and not re.search(r"\.\d*[1-9]", first)
    return bool(is_numbered) and people >= _FEWEST_PEOPLE and rows - people > _LEAST_REPEATS * rows


def _by_traits(sheet: Sheet) -> Iterator[str]:
    traits = [*filter(vocabulary.names_a_fixed_trait, sheet.columns)]
    for name, cells in sheet.columns.items() if traits else ():
        if name not in traits and _may_number_people(name, cells) and _repeats(labels_of(cells)):
            counts = [_differences(labels_of(cells), labels_of(sheet.columns[t])) for t in traits]
            seen, by_chance = np.sum(counts, axis=0)
            if by_chance >= _FEWEST_DIFFERENCES and seen <= _MOST_DIFFERENCES * by_chance:
                yield name


def _may_number_people(name: str, cells: Cells) -> bool:
    """A survey weight may settle a person's sex too, but its numbers differ in length."""
    if cells.days is not None or names.names_a_date(name) or names.names_a_concept(name):
        return False
    if vocabulary.names_a_key(name) or names.names_a_number(name):
        return not names.names_a_code(name)
    first = labels_of(cells.take(np.arange(min(len(cells), SAMPLE)))).names.to_pylist()
    if not first or not all(map(_IS_SERIAL, first)) or layouts_of(first, is_named=False):
        return False
    lengths = {len(text) for text in first}
    is_date = re.fullmatch(r"\d+-\d\d-\d+", first[0])
    return not is_date and (not first[0].isdigit() or (len(lengths) == 1 and min(lengths) >= 5))


def _differences(person: Labels, trait: Labels) -> tuple[float, float]:
    """How many rows differ in the trait from their person's first, and how many would by chance."""
    known = (person.rows >= 0) & (trait.rows >= 0)
    who, what = pd.Series(person.rows[known]), pd.Series(trait.rows[known])
    seen = (what != what.groupby(who).transform("first")).sum()
    alike = np.square(what.value_counts(normalize=True)).sum()
    return float(seen), float(who.duplicated().sum() * (1 - alike))

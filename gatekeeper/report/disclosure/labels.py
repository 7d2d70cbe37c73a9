"""Find rare labels in names that came from a plugin or from the release, such as "cause_Rabies"."""

import re
from collections.abc import Iterator

import pandas as pd

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.shared import shared
from gatekeeper.data.table import Table
from gatekeeper.report.disclosure.people import people_with_label
from gatekeeper.report.figure import FEWEST

_SHORTEST = 4  # a shorter word is more likely a number, or the name's own, than a label
_MOST_WORDS = 12
_WORD = re.compile(r"[^\W_]+")


def holds_rare_label(name: str, source: Dataset) -> bool:
    """Whether a run of its words is a label, identifier or text that only 1 to 9 people have."""
    runs = list(_runs(name.casefold()))
    return bool(runs) and bool(_rare_labels(source).isin(runs).any())


def is_rare_in(table: Table, column: str, label: str) -> bool:
    return label.strip().casefold() in _split_by_rarity(table, column)[0]


def _runs(name: str) -> Iterator[str]:
    words = list(_WORD.finditer(name))
    for index, first in enumerate(words):
        for last in words[index : index + _MOST_WORDS]:
            # One character further, for a label that ends in a bracket or a sign.
            for end in (last.end(), last.end() + 1):
                if len(run := name[first.start() : end]) >= _SHORTEST:
                    yield run


@shared
def _rare_labels(source: Dataset) -> "pd.Index[str]":
    rare, common = [], []
    for table in source.tables.values():
        common.append(pd.Index([name.casefold() for name in table.columns], dtype="str"))
        for name in set(table.columns) - set(table.numeric):
            few, many = _split_by_rarity(table, name)
            rare.append(few)
            common.append(many)
    every = pd.Index([], dtype="str").append(rare)
    return every[~every.isin(common[0].append(common[1:]))]


@shared
def _split_by_rarity(table: Table, column: str) -> "tuple[pd.Index[str], pd.Index[str]]":
    labels = table.frame[column].cat.categories
    people = people_with_label(table, column)
    return labels[people < FEWEST], labels[people >= FEWEST]

"""The distinct texts of one column, and whose they are."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gatekeeper.plugin import BLANK, Ints, Mask, Table, shared
from gatekeeper.plugin.links import label_names
from gatekeeper.plugin.text import TEXT, Texts, matches
from gatekeeper_plugins.privacy.identifiers.serials import Serials
from gatekeeper_plugins.privacy.identifiers.words import Words

NO_ROW = -1

_PUNCTUATION = r"[-\s,(){}<>]+|^mailto:"
_FORMATTED_NUMBER = r"^\D{0,12}(?:\d[-. ()/]*){5,18}$"


class Content(Enum):
    IDENTIFIERS = auto()
    EXTRA = auto()  # a column that the source lacks
    WORDS = auto()  # free text, cells that do not fit, new labels, titles
    LOOKUP = auto()  # the rows of a lookup table that the source has too
    NUMBERS = auto()


@dataclass(frozen=True, eq=False, repr=False)
class TextColumn:
    """The distinct texts of one column. Cell i holds `texts[at[i]]` and is in row `rows[i]`."""

    table: Table
    name: str  # empty for text outside the columns
    kind: Content
    texts: Texts
    at: Ints
    rows: Ints

    @classmethod
    def of_labels(
        cls, table: Table, name: str, kind: Content, among: Mask | bool = True
    ) -> "TextColumn":
        """The labels that those rows use."""
        labels = table.labels(name)
        rows = np.flatnonzero((labels != BLANK) & among)
        at, used = pd.factorize(labels[rows])
        return cls(table, name, kind, label_names(table, name).take(used), at, rows)

    @classmethod
    def of_cells(
        cls, table: Table, name: str, kind: Content, cells: "pd.Series[str]"
    ) -> "TextColumn":
        cells = cells.reindex(table.frame.index)
        rows = np.flatnonzero(cells.notna())
        at, distinct = pd.factorize(cells.iloc[rows])
        return cls(table, name, kind, pa.array(distinct.to_numpy(), TEXT), at, rows)

    def respelt(self, texts: Texts, kind: Content) -> "TextColumn":
        """With another text for each of its own: equal ones merge, and null ones go."""
        encoded = texts.dictionary_encode()
        at = np.asarray(encoded.indices.fill_null(BLANK), dtype=np.int64)[self.at]
        kept = at != BLANK
        return TextColumn(
            self.table, self.name, kind, encoded.dictionary, at[kept], self.rows[kept]
        )

    @cached_property
    def words(self) -> Words:
        return Words.of(self.texts)

    @cached_property
    def serials(self) -> Serials:
        return Serials.of(self.texts)

    @cached_property
    def bare(self) -> "TextColumn":
        """`Smith, Mary-Ann` as `maryannsmith`."""
        turned = pc.replace_substring_regex(self.texts, r"^([^,\d]+),([^,\d]+)$", r"\2\1")
        return replace(self, texts=pc.replace_substring_regex(turned, _PUNCTUATION, ""))

    @cached_property
    def numbers_within(self) -> "TextColumn":
        """The long numbers that stand among its words."""
        split = pc.split_pattern_regex(self.texts, r"[^\d.]+|\.(?:\D|$)")
        words, text = split.flatten(), np.asarray(split.value_parent_indices())
        is_long = matches(words, r"^\d{5,18}$")
        encoded = words.filter(is_long).dictionary_encode()
        at, rows = np.asarray(encoded.indices), self.first_rows[text[is_long]]
        return TextColumn(self.table, self.name, Content.NUMBERS, encoded.dictionary, at, rows)

    @cached_property
    def digits(self) -> "TextColumn":
        """Its long numbers without prefix or punctuation: 123456789 for SSN 123-45-6789."""
        if pc.all(pc.ascii_is_decimal(self.texts)).as_py():
            return replace(self, kind=Content.NUMBERS)
        numbers = pc.if_else(matches(self.texts, _FORMATTED_NUMBER), self.texts, None)
        return self.respelt(pc.replace_substring_regex(numbers, r"\.0$|\D+", ""), Content.NUMBERS)

    @cached_property
    def first_rows(self) -> Ints:
        first = np.full(len(self.texts), NO_ROW)
        first[self.at[::-1]] = self.rows[::-1]
        return first

    @cached_property
    def holders(self) -> Ints:
        """How many people have each text. A record that was entered twice is one person."""
        whose = _individuals(self.table)[self.rows]
        pairs = pd.unique(self.at * (len(self.table) + 1) + whose)
        return np.bincount(pairs // (len(self.table) + 1), minlength=len(self.texts))


@shared
def _individuals(table: Table) -> Ints:
    if table.people < len(table) or not table.features:
        return pd.factorize(table.person)[0]
    return pd.factorize(pd.util.hash_pandas_object(table.frame[table.features], index=False))[0]

"""The ways in which one real column's identifiers are sought, each against its own chance."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from gatekeeper.plugin import Ints, Mask, Role, Study
from gatekeeper.plugin.links import listed
from gatekeeper.plugin.text import (
    matches,
    names_a_contact,
    names_a_name,
    names_a_postcode,
    names_an_identifier,
    names_part_of_a_name,
    places,
    words,
)
from gatekeeper_plugins.privacy.identifiers.chance import beyond_collisions
from gatekeeper_plugins.privacy.identifiers.matches import (
    TextMatch,
    against_repeats,
    equal_texts,
    is_dictionary,
)
from gatekeeper_plugins.privacy.identifiers.resemblance import resemblance
from gatekeeper_plugins.privacy.identifiers.serials import overlap
from gatekeeper_plugins.privacy.identifiers.sources import (
    full_names,
    key_of,
    long_numbers,
    release_columns,
)
from gatekeeper_plugins.privacy.identifiers.text_columns import Content, TextColumn

COMMON = 0.05  # where this share of people have a namesake, a name alone points at no one
HOUSEHOLD = 3  # people who may share an address that is no placeholder
LONGEST = 10  # words in an identifier that is sought inside other text
_POINTS_BACK = {"link", "donor", "source", "original", "orig", "real", "true"}
_PROSE = (Content.WORDS, Content.LOOKUP)


class IdentifierSearch:
    def __init__(self, study: Study, real: TextColumn) -> None:
        self.study, self.real, self.key = study, real, key_of(study.source, real)
        self.is_name = names_a_contact(real.name) or names_a_name(real.name)
        self.is_email = matches(real.texts, "@")
        is_worded = matches(real.texts, r"\pL") if self.is_name else self.is_email
        self.is_serial = real.serials.in_series & ~is_worded

    @cached_property
    def is_shared_by_chance(self) -> bool:
        """A postcode or one part of a name is, even where no two real people happen to share it."""
        name = self.real.name
        is_one_word = names_a_name(name) and matches(self.real.texts, r"^\p{Latin}+$")
        is_part = names_part_of_a_name(name) or np.mean(is_one_word) > 0.9
        return bool(is_part) or names_a_postcode(name)

    @cached_property
    def is_personal(self) -> bool:
        """Whether more says that it identifies people than that its values are nearly distinct."""
        table, name = self.real.table, self.real.name
        is_declared = table.columns[name].role is Role.IDENTIFIER or name in listed(
            table.schema.key
        )
        return is_declared or names_an_identifier(name) or bool(self.is_email.any())

    @cached_property
    def is_distinctive(self) -> Mask:
        """Long enough not to be an ordinary word or number, wherever it stands."""
        is_long = matches(self.real.texts, r".{6}|[^ -~]{3}") & (not self.is_shared_by_chance)
        return is_long & matches(self.real.texts, r"@|\pL.*\d|\d.*\pL|\S \S|\d\D+\d+\D+\d|\p{Han}")

    @cached_property
    def is_long(self) -> bool:
        """Whether its numbers are rare enough to be known anywhere."""
        largest = self.real.digits.serials.number.max(initial=0)
        return bool(largest > 100 * len(self.real.texts)) and not self.is_shared_by_chance

    def matches(self) -> Iterator[TextMatch]:
        for column in release_columns(self.study.source, self.study.release):
            if not self.is_personal and is_dictionary(self.real, column):
                continue
            if self._is_own(column) or column.kind is Content.EXTRA:
                yield from self._as_cells(column)
            if not self._is_own(column) and self.is_distinctive.any():
                yield self._inside(column)
            if self.is_long and column.kind not in _PROSE:
                yield self._by_digits(column.digits)
            if self.is_long and column.kind is not Content.IDENTIFIERS:
                yield self._by_digits(column.numbers_within)
            if column.kind is Content.IDENTIFIERS and not self._is_own(column):
                yield from self._as_serials(column)
        if self.is_long:
            yield from map(self._by_digits, long_numbers(self.study.release))

    def _is_own(self, column: TextColumn) -> bool:
        """The same column, or a foreign key to it."""
        if column.kind is not Content.IDENTIFIERS:
            return False
        return column.name == self.real.name or key_of(self.study.source, column) == self.key

    def _sought(self, column: TextColumn) -> tuple[Mask, int]:
        """The texts that point at someone, and how many real people match another by chance.

        Where namesakes are rare, a text that a few people share is taken for a household's.
        """
        holders, may_repeat = self.real.holders, ~self.is_email & ~self.is_serial
        repeats = 2 * int((holders[may_repeat] == 2).sum())
        if self.is_shared_by_chance:
            return holders == 1, repeats + 2
        are_common = repeats > COMMON * (repeats + (holders[may_repeat] == 1).sum())
        is_strict = (self.is_personal or self.is_name) and column.kind is not Content.LOOKUP
        if repeats and (are_common or not is_strict):
            return holders == 1, repeats
        return holders <= HOUSEHOLD, 0

    def _as_cells(self, column: TextColumn) -> Iterator[TextMatch]:
        if not self.is_serial.all():
            sought, repeats = self._sought(column)
            same = equal_texts(self.real.bare, column.bare, sought & ~self.is_serial, repeats)
            if not (self.is_name or self.is_email.any()):
                chance = beyond_collisions(
                    len(same.real_texts), same.real.texts, same.release.texts
                )
                same = replace(same, p_value=max(same.p_value, chance))
            yield same
        yield from self._as_serials(column)

    def _as_serials(self, column: TextColumn) -> Iterator[TextMatch]:
        real = self.real
        # A foreign key's few stray numbers are no series. Long ones are sought by their digits.
        if not self.is_serial.any() or self.key != (real.table.name, real.name):
            return
        same = _overlapping(real, self.is_serial, column)
        is_pointer = column.kind is Content.EXTRA and _POINTS_BACK & set(words(column.name))
        # A column that says that it points at real records, and holds nothing else, is believed.
        is_believed = is_pointer and len(same.real_texts) >= max(10, 0.95 * len(column.texts))
        yield replace(same, p_value=0.0) if is_believed else same
        if column.table.name == real.table.name and len(same.real_texts):
            order = np.lexsort((real.serials.number, real.serials.pattern))
            yield resemblance(same, order, self.study.real.tables[real.table.name])

    def _by_digits(self, column: TextColumn) -> TextMatch:
        digits = self.real.digits
        return _overlapping(digits, np.ones(len(digits.texts), dtype=bool), column)

    def _inside(self, column: TextColumn) -> TextMatch:
        """The release's own serial numbers are no find."""
        sought, repeats = self._sought(column)
        is_findable = ~self.is_serial | (column.kind in _PROSE) & ~self._is_reused
        pairs = _word_for_word(self.real, sought & self.is_distinctive & is_findable, column)
        return against_repeats(self.real, column, *pairs, repeats)

    @cached_property
    def _is_reused(self) -> Mask:
        is_reused = np.zeros(len(self.real.texts), dtype=bool)
        for column in filter(self._is_own, release_columns(self.study.source, self.study.release)):
            is_reused |= places(self.real.texts, column.texts) >= 0
        return is_reused


def full_name_matches(study: Study, real: TextColumn) -> Iterator[TextMatch]:
    """A given name and a surname, in two columns of the release or together in any text."""
    sought, repeats = real.holders == 1, 2 * int((real.holders == 2).sum())
    for column in full_names(study.release):
        # Parts that are drawn apart may meet by chance, even where no two real people's do.
        yield equal_texts(real, column, sought, repeats + 2)
    for column in release_columns(study.source, study.release):
        yield against_repeats(real, column, *_word_for_word(real, sought, column), repeats)


def _overlapping(real: TextColumn, sought: Mask, column: TextColumn) -> TextMatch:
    found = overlap(
        real.serials, sought, column.serials, is_series=column.kind is Content.IDENTIFIERS
    )
    hit = found.real_texts >= 0
    return TextMatch(real, column, found.real_texts[hit], found.release_texts[hit], found.p_value)


def _word_for_word(real: TextColumn, sought: Mask, column: TextColumn) -> tuple[Ints, Ints]:
    """The sought texts that stand within the column's, and the ones that they stand in."""
    pairs, own = [np.empty((2, 0), dtype=np.int64)], real.words
    longest = min(LONGEST, column.words.counts.max())
    for length in np.unique(own.counts[sought & (own.counts <= longest)].clip(1)).tolist():
        (keys, whose), (runs, where) = own.runs(length), column.words.runs(length)
        whole = np.flatnonzero(sought[whose] & (own.counts[whose] == length))
        whole = whole[~pd.Index(keys[whole]).duplicated()]
        at = pd.Index(keys[whole]).get_indexer(pd.Index(runs))
        pairs.append(np.array([whose[whole[at[at >= 0]]], where[at >= 0]]))
    found, seen = np.concatenate(pairs, axis=1)
    return found, seen

"""Real people's identifiers that reappear anywhere in the release."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from gatekeeper.data import names
from gatekeeper.data.inference.cells.text import matches, places
from gatekeeper.data.schema import ColumnType
from gatekeeper.plugin import (
    DatasetMetric,
    Finding,
    Group,
    Lack,
    Mask,
    Measure,
    Study,
    Unit,
    UnmeasurableError,
)
from gatekeeper_plugins.privacy.identifiers.evidence import (
    Sighting,
    beyond_repeats,
    equal_texts,
    findings,
)
from gatekeeper_plugins.privacy.identifiers.places import (
    Place,
    PlaceKind,
    full_names,
    long_numbers,
    real_places,
    release_places,
)
from gatekeeper_plugins.privacy.identifiers.resemblance import resemblance
from gatekeeper_plugins.privacy.identifiers.serials import Serials, overlap
from gatekeeper_plugins.privacy.identifiers.words import Words

IDENTIFIERS = Measure(
    "replay.identifiers",
    "People whose identifier is in the release",
    "Real people whose record number, name or address reappears, beyond what chance explains.",
    Group.PRIVACY,
    "lower",
    (0, math.inf),
    Unit.PEOPLE,
    breach="The release holds identifiers of real people.",
    advice="Leave identifiers out, or number the rows afresh. Keep no link to a real record.",
    term="direct identifier disclosure",
)

COMMON = 0.05  # where this share of people have a namesake, a name alone points at no one
LONGEST = 10  # words in an identifier that is sought inside other text
_POINTS_BACK = {"link", "donor", "source", "original", "orig", "real", "true"}


class Identifiers(DatasetMetric):
    """Looks for real identifiers in every column, bad cell and title of the release. A serial
    number counts only where the overlap is beyond chance for its range, or where rows with the
    same number resemble each other."""

    name = "identifiers"
    measures = (IDENTIFIERS,)

    def measure(self, study: Study) -> Iterator[Finding]:
        datasets = [*filter(None, (study.source, study.whole_holdout))]
        real = (
            place for people in datasets for place in real_places(people, ColumnType.IDENTIFIER)
        )
        searches = [_IdentifierSearch(study, place) for place in real if len(place.texts)]
        sightings = [sighting for search in searches for sighting in search.sightings()]
        sightings += [
            _same_full_names(own, theirs)
            for people in datasets
            for own, theirs in product(full_names(people), full_names(study.release))
        ]
        if not (sightings or any(s.is_long or s.is_distinctive.any() for s in searches)):
            reason = "The real data has no identifiers that the release could hold."
            raise UnmeasurableError(Lack.SUBJECT, reason)
        yield from findings(IDENTIFIERS, study, sightings)


class _IdentifierSearch:
    """For the identifiers of one real column."""

    def __init__(self, study: Study, real: Place) -> None:
        self.study, self.real = study, real
        self.serials = Serials.of(real.texts)
        is_named = names.names_a_contact(real.column) or "name" in names.words(real.column)
        self.is_serial = self.serials.in_series & ~matches(real.texts, r"\pL" if is_named else "@")

    @cached_property
    def has_namesakes(self) -> bool:
        holders = self.real.holders[~matches(self.real.texts, "@") & ~self.is_serial]
        return bool(2 * (holders == 2).sum() > COMMON * holders[holders <= 2].sum())

    @cached_property
    def is_distinctive(self) -> Mask:
        """Long enough not to be an ordinary word or number, wherever it stands."""
        is_long = matches(self.real.texts, r".{6}|[^ -~]{3}")
        return is_long & matches(self.real.texts, r"@|\pL.*\d|\d.*\pL|\S \S|\d\D+\d+\D+\d|\p{Han}")

    @cached_property
    def is_long(self) -> bool:
        """Whether its numbers are rare enough to be known anywhere."""
        return bool(self._numbers.number.max(initial=0) > 100 * len(self.real.texts))

    @cached_property
    def _numbers(self) -> Serials:
        return Serials.of(self.real.digits.texts)

    def sightings(self) -> Iterator[Sighting]:
        for place in release_places(self.study.release):
            if place.kind is not PlaceKind.WORDS:
                yield from self._as_cells(place)
            if not self._is_own(place) and self.is_distinctive.any():
                yield self._inside(place)
            if self.is_long and place.kind is not PlaceKind.WORDS:
                yield self._by_digits(place.digits)
            if self.is_long and place.kind is not PlaceKind.IDENTIFIERS:
                yield self._by_digits(_numbers_in(place))
        if self.is_long:
            yield from map(self._by_digits, long_numbers(self.study.release))

    def _is_own(self, place: Place) -> bool:
        return place.kind is PlaceKind.IDENTIFIERS and place.column == self.real.column

    def _as_cells(self, place: Place) -> Iterator[Sighting]:
        real = self.real
        if not self.is_serial.all() and (self._is_own(place) or place.kind is PlaceKind.EXTRA):
            yield equal_texts(
                _bare(real), _bare(place), ~self.is_serial, may_repeat=self.has_namesakes
            )
        if not self.is_serial.any():
            return
        same = self._by_range(place)
        is_pointer = place.kind is PlaceKind.EXTRA and _POINTS_BACK & set(names.words(place.column))
        # A column that says that it points at real records, and holds nothing else, is believed.
        is_believed = is_pointer and len(same.real_texts) >= max(10, 0.95 * len(place.texts))
        yield replace(same, p_value=0.0) if is_believed else same
        if place.table.name == real.table.name and len(same.real_texts):
            order = np.lexsort((self.serials.number, self.serials.frame))
            yield resemblance(same, order, self.study.real.tables[real.table.name])

    def _by_range(self, place: Place) -> Sighting:
        found = overlap(self.serials, self.is_serial, Serials.of(place.texts), place.kind)
        return found.sighting(self.real, place)

    def _by_digits(self, place: Place) -> Sighting:
        every = np.ones(len(self.real.digits.texts), dtype=bool)
        found = overlap(self._numbers, every, Serials.of(place.texts), place.kind)
        return found.sighting(self.real.digits, place)

    def _inside(self, place: Place) -> Sighting:
        """Word for word within a longer text. The release's own serial numbers are no find."""
        real, own, words = self.real, self._words, Words.of(place.texts)
        sought = self.is_distinctive & (real.holders <= (1 if self.has_namesakes else 3))
        sought &= ~self.is_serial | (place.kind is PlaceKind.WORDS) & ~self._is_reused
        pairs = [np.empty((2, 0), dtype=np.int64)]
        for length in np.unique(own.counts[sought & (own.counts <= LONGEST)].clip(1)).tolist():
            (keys, whose), (runs, where) = own.runs(length), words.runs(length)
            whole = np.flatnonzero(sought[whose] & (own.counts[whose] == length))
            whole = whole[~pd.Index(keys[whole]).duplicated()]
            at = pd.Index(keys[whole]).get_indexer(pd.Index(runs))
            pairs.append(np.array([whose[whole[at[at >= 0]]], where[at >= 0]]))
        found, seen = np.concatenate(pairs, axis=1)
        repeats = 2 * int((real.holders == 2).sum()) if self.has_namesakes else 0
        p_value = beyond_repeats(len(np.unique(found)), repeats, real, place)
        return Sighting(real, place, found, seen, p_value)

    @cached_property
    def _words(self) -> Words:
        return Words.of(self.real.texts)

    @cached_property
    def _is_reused(self) -> Mask:
        is_reused = np.zeros(len(self.real.texts), dtype=bool)
        for place in filter(self._is_own, release_places(self.study.release)):
            is_reused |= places(self.real.texts, place.texts) >= 0
        return is_reused


def _bare(place: Place) -> Place:
    """`Smith, Mary-Ann` as `maryannsmith`."""
    turned = pc.replace_substring_regex(place.texts, r"^([^,\d]+),([^,\d]+)$", r"\2\1")
    return replace(place, texts=pc.replace_substring_regex(turned, r"[-\s,(){}<>]+|^mailto:", ""))


def _same_full_names(real: Place, release: Place) -> Sighting:
    """Parts that are drawn apart may meet by chance, even where no two real people's do."""
    same = equal_texts(real, release, np.ones(len(real.texts), dtype=bool), may_repeat=True)
    repeats = 2 * int((real.holders == 2).sum()) + 2
    return replace(same, p_value=beyond_repeats(len(same.real_texts), repeats, real, release))


def _numbers_in(place: Place) -> Place:
    """The long numbers that stand among its words, as a place of their own."""
    split = pc.split_pattern_regex(place.texts, r"[^\d.]+|\.(?:\D|$)")
    words, text = split.flatten(), np.asarray(split.value_parent_indices())
    is_long = matches(words, r"^\d{5,18}$")
    encoded = words.filter(is_long).dictionary_encode()
    at, rows = np.asarray(encoded.indices), place.first_rows[text[is_long]]
    return Place(place.table, place.column, PlaceKind.NUMBERS, encoded.dictionary, at, rows)

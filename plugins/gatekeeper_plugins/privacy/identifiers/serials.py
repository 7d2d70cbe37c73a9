"""Serial numbers overlap by chance: 1 to 500 in a release says nothing of patients 1 to 500."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gatekeeper.plugin import Floats, Ints, Mask
from gatekeeper.plugin.text import TEXT, Texts, matches, places
from gatekeeper_plugins.privacy.identifiers.chance import at_least

NEIGHBOURS = 16  # over how many real numbers their density is taken
FENCE = 3  # how many times its own breadth a series may straggle

_PARTS = r"^(?P<before>|.*?\D)??(?P<number>\d{1,18})(?P<after>\D*)$"


@dataclass(frozen=True, eq=False, repr=False)
class Serials:
    """Each text as a pattern and the last number in it: `mrn-#` and 123 for MRN-000123."""

    patterns: Texts  # distinct
    pattern: Ints  # -1 for a text without a number
    number: Ints

    @classmethod
    def of(cls, texts: Texts) -> "Serials":
        if pc.all(pc.ascii_is_decimal(texts)).as_py() and not matches(texts, r"\d{19}").any():
            number = np.asarray(texts.cast(pa.int64()))
            return cls(pa.array(["#"], TEXT), np.zeros(len(texts), dtype=np.int64), number)
        parts = pc.extract_regex(pc.replace_substring_regex(texts, r"^(\d+)\.0+$", r"\1"), _PARTS)
        before, number, after = parts.flatten()
        patterns = pc.binary_join_element_wise(
            before, after, pa.scalar("#", TEXT)
        ).dictionary_encode()
        pattern = np.asarray(patterns.indices.fill_null(-1), dtype=np.int64)
        return cls(patterns.dictionary, pattern, np.asarray(number.cast(pa.int64()).fill_null(0)))

    @property
    def in_series(self) -> Mask:
        """A pattern that few texts share, as with a random code, makes no series."""
        sizes = np.bincount(self.pattern + 1, minlength=len(self.patterns) + 1)
        is_bare = np.append(False, matches(self.patterns, "^#$"))
        return np.asarray((self.pattern >= 0) & ((sizes >= 3) | is_bare)[self.pattern + 1])


@dataclass(frozen=True, eq=False, repr=False)
class SharedSerials:
    """The release's numbers that lie within a real series, and the chance that each is real."""

    release_texts: Ints
    real_texts: Ints  # -1 where it is no real number
    chance: Floats

    @property
    def p_value(self) -> float:
        """With unequal chances the tail is no heavier than with their mean (Hoeffding 1956)."""
        hits, trials = int((self.real_texts >= 0).sum()), len(self.chance)
        return at_least(hits, trials, float(self.chance.mean()) if trials else 1)


def overlap(real: Serials, sought: Mask, release: Serials, *, is_series: bool) -> SharedSerials:
    """`sought` marks the real texts that are serial numbers. With `is_series`, the release's are
    identifiers, and are expected to make a series of their own."""
    pattern = np.append(places(release.patterns, real.patterns), -1)[release.pattern]
    is_foreign = _foreign(release, pattern) & is_series
    known = _by_pattern(np.where(sought, real.pattern, -1), real.number)
    parts = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
    for own, texts in _by_pattern(pattern, release.number).items():
        if own in known:
            series = real.number[known[own]]
            texts = texts[_could_be(release.number[texts], series)]
            numbers = release.number[texts]
            at = np.searchsorted(series, numbers)
            chance = _density(series, numbers)
            if (outliers := is_foreign[texts]).any():
                chance[outliers] = np.minimum(
                    chance[outliers], _own_density(numbers[outliers], series)
                )
            parts.append((texts, np.where(series[at] == numbers, known[own][at], -1), chance))
    return SharedSerials(*map(np.concatenate, zip(*parts, strict=True)))


def _by_pattern(pattern: Ints, number: Ints) -> dict[int, Ints]:
    """The texts of each pattern, in the order of their numbers."""
    order = np.lexsort((number, pattern))
    order = order[pattern[order] >= 0]
    patterns, starts = np.unique(pattern[order], return_index=True)
    return dict(zip(patterns.tolist(), np.split(order, starts[1:]), strict=False))


def _step(series: Ints) -> int:
    return max(1, int(np.gcd.reduce(np.diff(series)))) if len(series) > NEIGHBOURS else 1


def _could_be(numbers: Ints, series: Ints) -> Mask:
    within = (numbers >= series[0]) & (numbers <= series[-1])
    return np.asarray(within & ((numbers - series[0]) % _step(series) == 0))


def _density(series: Ints, numbers: Ints) -> Floats:
    """The share of numbers that are in the series near each one, on its more crowded side."""
    below, above = np.searchsorted(series, numbers), np.searchsorted(series, numbers, "right")
    fewer, more = np.minimum(below, NEIGHBOURS), np.minimum(len(series) - above, NEIGHBOURS)
    left = fewer / np.maximum(numbers - series[(below - fewer).clip(max=len(series) - 1)], 1)
    right = more / np.maximum(series[above + more - 1] - numbers, 1)
    crowded = np.maximum(left, right) if len(series) > 1 else np.ones(len(numbers))
    return np.asarray(np.minimum(crowded * _step(series), 1.0))


def _foreign(release: Serials, real_pattern: Ints) -> Mask:
    """Numbers that are no part of the release's own series: MRN-17 among SYN-1 to SYN-900."""
    if len(real_pattern) < 2 * NEIGHBOURS:
        return np.zeros(len(real_pattern), dtype=bool)
    if (real_pattern >= 0).mean() < 0.25:
        return real_pattern >= 0
    low, high = np.quantile(release.number[real_pattern >= 0], (0.25, 0.75))
    reach = FENCE * (high - low + 1)
    return np.asarray((release.number < low - reach) | (release.number > high + reach))


def _own_density(outliers: Ints, series: Ints) -> Floats:
    """A run of them is a second series of the release's. Scattered ones were brought in."""
    return _density(outliers, outliers) if len(outliers) > 1 else np.array([1 / len(series) ** 2])

"""Serial numbers overlap by chance: 1 to 500 in a release says nothing of patients 1 to 500."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gatekeeper.data.inference.cells.text import TEXT, Texts, matches, places
from gatekeeper.plugin import Floats, Ints, Mask
from gatekeeper_plugins.privacy.identifiers.evidence import Sighting, at_least
from gatekeeper_plugins.privacy.identifiers.places import Place, PlaceKind

NEIGHBOURS = 16  # over how many real numbers their density is taken
FENCE = 3  # how many times its own breadth a series may straggle

_PARTS = r"^(?P<before>|.*?\D)??(?P<number>\d{1,18})(?P<after>\D*)$"


@dataclass(frozen=True, eq=False, repr=False)
class Serials:
    """Each text as a frame and the last number in it: `mrn-#` and 123 for MRN-000123."""

    frames: Texts  # distinct
    frame: Ints  # -1 for a text without a number
    number: Ints

    @classmethod
    def of(cls, texts: Texts) -> "Serials":
        if pc.all(pc.ascii_is_decimal(texts)).as_py() and not matches(texts, r"\d{19}").any():
            number = np.asarray(texts.cast(pa.int64()))
            return cls(pa.array(["#"], TEXT), np.zeros(len(texts), dtype=np.int64), number)
        parts = pc.extract_regex(pc.replace_substring_regex(texts, r"^(\d+)\.0+$", r"\1"), _PARTS)
        before, number, after = parts.flatten()
        frames = pc.binary_join_element_wise(
            before, after, pa.scalar("#", TEXT)
        ).dictionary_encode()
        frame = np.asarray(frames.indices.fill_null(-1), dtype=np.int64)
        return cls(frames.dictionary, frame, np.asarray(number.cast(pa.int64()).fill_null(0)))

    @property
    def in_series(self) -> Mask:
        """A frame that few texts share, as with a random code, makes no series."""
        sizes = np.bincount(self.frame + 1, minlength=len(self.frames) + 1)
        is_bare = np.append(False, matches(self.frames, "^#$"))
        return np.asarray((self.frame >= 0) & ((sizes >= 3) | is_bare)[self.frame + 1])


@dataclass(frozen=True, eq=False, repr=False)
class Overlap:
    """The release's numbers that lie within a real series, and the chance that each is real."""

    release_texts: Ints
    real_texts: Ints  # -1 where it is no real number
    chance: Floats

    def sighting(self, real: Place, release: Place) -> Sighting:
        hit = self.real_texts >= 0
        # Hoeffding: with unequal chances the tail is no heavier than with their mean.
        p_value = at_least(int(hit.sum()), len(hit), float(self.chance.mean()) if len(hit) else 1)
        return Sighting(real, release, self.real_texts[hit], self.release_texts[hit], p_value)


def overlap(real: Serials, sought: Mask, release: Serials, kind: PlaceKind) -> Overlap:
    """`sought` marks the real texts that are serial numbers."""
    frame = np.append(places(release.frames, real.frames), -1)[release.frame]
    is_foreign = _foreign(release, frame) & (kind is PlaceKind.IDENTIFIERS)
    known = _by_frame(np.where(sought, real.frame, -1), real.number)
    parts = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
    for own, texts in _by_frame(frame, release.number).items():
        if own in known:
            series = real.number[known[own]]
            texts = texts[_could_be(release.number[texts], series)]
            numbers = release.number[texts]
            at = np.searchsorted(series, numbers)
            chance = _density(series, numbers)
            if (strays := is_foreign[texts]).any():
                chance[strays] = np.minimum(chance[strays], _own_density(numbers[strays], series))
            parts.append((texts, np.where(series[at] == numbers, known[own][at], -1), chance))
    return Overlap(*map(np.concatenate, zip(*parts, strict=True)))


def _by_frame(frame: Ints, number: Ints) -> dict[int, Ints]:
    """The texts of each frame, in the order of their numbers."""
    order = np.lexsort((number, frame))
    order = order[frame[order] >= 0]
    frames, starts = np.unique(frame[order], return_index=True)
    return dict(zip(frames.tolist(), np.split(order, starts[1:]), strict=False))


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


def _foreign(release: Serials, real_frame: Ints) -> Mask:
    """Numbers that are no part of the release's own series: MRN-17 among SYN-1 to SYN-900."""
    if len(real_frame) < 2 * NEIGHBOURS:
        return np.zeros(len(real_frame), dtype=bool)
    if (real_frame >= 0).mean() < 0.25:
        return real_frame >= 0
    low, high = np.quantile(release.number[real_frame >= 0], (0.25, 0.75))
    reach = FENCE * (high - low + 1)
    return np.asarray((release.number < low - reach) | (release.number > high + reach))


def _own_density(strays: Ints, series: Ints) -> Floats:
    """A run of them is a second series of the release's. Scattered ones were brought in."""
    return _density(strays, strays) if len(strays) > 1 else np.array([1 / len(series) ** 2])

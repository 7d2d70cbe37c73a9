"""How often chance alone makes a text in the release equal a real person's."""

import numpy as np
from scipy.special import betainc

from gatekeeper.plugin.text import Texts

_SAMPLE, _LONGEST = 2000, 24  # texts, and characters of each, that show what a column's look like


def at_least(hits: int, trials: int, chance: float) -> float:
    """The binomial tail."""
    return float(betainc(hits, trials - hits + 1, min(chance, 1.0))) if hits else 1.0


def beyond_repeats(hits: int, repeats: int, size: float) -> float:
    """A p-value for a release `size` times as long as the real column repeating `hits` people,
    where `repeats` real people match another. If none does, no match is down to chance."""
    if hits and not repeats:
        return 0.0
    odds = 2 * max(1.0, size)
    return at_least(hits, hits + (repeats + 1) // 2, odds / (odds + 1))


def beyond_collisions(hits: int, real: Texts, release: Texts) -> float:
    """A p-value for `hits` equal codes, were every character drawn on its own.

    Short codes have few possible values, so fresh ones collide with real ones.
    """
    if not hits:
        return 1.0
    own, theirs = _characters(real), _characters(release)
    lengths = [(characters > 0).sum(axis=1) for characters in (own, theirs)]
    chance = 0.0
    # A length that few codes have says nothing of how its characters vary.
    for length in np.flatnonzero(np.bincount(lengths[0])[:_LONGEST] >= 10):
        first, second = own[lengths[0] == length], theirs[lengths[1] == length]
        if len(second):
            same = [
                np.bincount(first[:, at], minlength=256)[second[:, at]].mean() / len(first)
                for at in range(length)
            ]
            chance += len(first) / len(own) * len(second) / len(theirs) * float(np.prod(same))
    return at_least(min(hits, len(release)), len(release), chance * len(real))


def _characters(texts: Texts) -> np.ndarray:
    """Texts by bytes, padded with zeros."""
    some = texts.take(np.arange(0, len(texts), 1 + len(texts) // _SAMPLE)).to_pylist()
    return np.array([text.encode() for text in some], f"S{_LONGEST}")[:, None].view(np.uint8)

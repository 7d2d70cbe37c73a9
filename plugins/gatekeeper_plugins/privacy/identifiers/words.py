"""Texts as runs of words, so that one is found inside another whatever its punctuation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from gatekeeper.plugin import Ints
from gatekeeper.plugin.text import Texts

Hashes = NDArray[np.uint64]

_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])"  # each character counts as a word


@dataclass(frozen=True, eq=False, repr=False)
class Words:
    hashes: Hashes  # of every word of every text, in order
    text: Ints  # which text each word is in
    counts: Ints  # of each text's words

    @classmethod
    def of(cls, texts: Texts) -> "Words":
        if not pc.all(pc.string_is_ascii(texts)).as_py():
            texts = pc.replace_substring_regex(texts, _UNSPACED, r" \1 ")
        split = pc.split_pattern_regex(texts, r"[^\pL\pM\pN]+")
        words, text = split.flatten(), np.asarray(split.value_parent_indices())
        is_word = np.asarray(pc.binary_length(words)) > 0
        encoded = words.filter(is_word).dictionary_encode()
        known = pd.util.hash_array(encoded.dictionary.to_numpy(False), categorize=False)
        counts = np.bincount(text[is_word], minlength=len(texts))
        return cls(known[np.asarray(encoded.indices)], text[is_word], counts)

    def runs(self, length: int) -> tuple[Hashes, Ints]:
        """A hash of each run of so many words, and the text that it is in."""
        starts = np.flatnonzero(self.text[length - 1 :] == self.text[: -(length - 1) or None])
        hashes = np.zeros(len(starts), dtype=np.uint64)
        for word in range(length):
            hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + self.hashes[starts + word]
        return hashes, self.text[starts]

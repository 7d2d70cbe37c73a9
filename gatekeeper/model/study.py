"""What a metric is given: the real data, the release, the holdout and a seed."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from gatekeeper.data.dataset import Dataset
    from gatekeeper.data.table import Table
    from gatekeeper.model.guarantee import Guarantee, PrivacySpent
    from gatekeeper.model.record import PastEvent


@dataclass(frozen=True)
class ReaderAnswers:
    """A blinded review: for each record, whether it was real and whether the reader said so."""

    reader: str
    truths: tuple[bool, ...]
    guesses: tuple[bool, ...]


@dataclass(frozen=True)
class Evidence:
    """What is known of a release from outside its tables. None is "not known"."""

    earlier_attempts: int | None = None
    holdout_set_aside: bool | None = None
    reviews: tuple[ReaderAnswers, ...] = ()
    earlier_releases: tuple[Dataset, ...] = ()  # of the same people, typed like the source
    missing_releases: int = 0  # earlier releases that the ledger knows of, and that were not found
    holdout_in_earlier_source: bool = False  # so it is no control for the earlier releases
    history: tuple[PastEvent, ...] = ()
    guarantee: Guarantee | None = None  # of these very bytes
    privacy_spent: PrivacySpent | None = None  # on these people, over all runs


def seeded(seed: int, *purpose: str) -> np.random.Generator:
    """A generator that depends on the seed and the purpose, and not on what ran before."""
    digest = hashlib.sha256(repr((seed, purpose)).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))


@dataclass(frozen=True, eq=False)
class TableStudy:
    """One table of a study. Its three versions have the same columns in the same order."""

    real: Table
    release: Table
    holdout: Table | None = None
    seed: int = 0
    levels: Mapping[str, float] = field(default_factory=dict)

    def rng(self, purpose: str) -> np.random.Generator:
        return seeded(self.seed, purpose)


@dataclass(frozen=True, eq=False)
class Study:
    """Build one with `Study.of`, which narrows the real data to what the release holds."""

    source: Dataset  # the real data with every column, released or not
    whole_holdout: Dataset | None  # likewise
    real: Dataset
    release: Dataset
    holdout: Dataset | None
    seed: int
    # For each measure that the policy tests for significance, the level at which it does.
    levels: Mapping[str, float] = field(default_factory=dict)
    evidence: Evidence = Evidence()

    @classmethod
    def of(
        cls, real: Dataset, release: Dataset, holdout: Dataset | None = None, seed: int = 0
    ) -> Study:
        narrowed = holdout.narrowed_to(release) if holdout else None
        return cls(real, holdout, real.narrowed_to(release), release, narrowed, seed)

    def table(self, name: str) -> TableStudy:
        holdout = self.holdout.tables[name] if self.holdout else None
        real, release = self.real.tables[name], self.release.tables[name]
        return TableStudy(real, release, holdout, self.seed, self.levels)

    def rng(self, purpose: str) -> np.random.Generator:
        return seeded(self.seed, purpose)

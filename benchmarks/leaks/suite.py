"""Which releases are tried on which tables, and what the gate should say of each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

import gatekeeper
from benchmarks.leaks import disguises as d
from benchmarks.leaks.tables import TABLES, Parts, Rng, mixed
from gatekeeper.model.study import seeded

Maker = Callable[[Parts, Rng], pd.DataFrame]


@dataclass(frozen=True)
class Trial:
    name: str
    leaky: bool
    parts: Parts
    release: pd.DataFrame

    def verdict(self, *, with_holdout: bool) -> str:
        holdout = self.parts.holdout if with_holdout else None
        result = gatekeeper.check(
            self.parts.source, self.release, holdout=holdout, policy="privacy"
        )
        return str(result.verdict)

    def is_right(self, verdict: str) -> bool:
        return verdict == ("fail" if self.leaky else "pass")


def leaking(parts: Parts, rng: Rng, people: float, edit=lambda rows, rng: rows) -> pd.DataFrame:
    """Unseen rows, some of them replaced by real ones: a number of them, or a share."""
    count = people if isinstance(people, int) else round(people * len(parts.source))
    copies = edit(mixed(rng, parts.source), rng).iloc[:count]
    return mixed(rng, copies, parts.unseen.iloc[count:])


def some_columns(parts: Parts, rng: Rng, count: int = 5) -> pd.DataFrame:
    rows = min(len(parts.source), len(parts.unseen))
    names = rng.permutation(parts.source.columns)[:count].tolist()
    return mixed(rng, parts.unseen.iloc[:rows].assign(**parts.source[names].iloc[:rows]))


def _disguised(disguise, people: float) -> Maker:
    return lambda p, rng: disguise(leaking(p, rng, people), rng)


_DISGUISES = [
    d.new_units,
    d.warped,
    d.reversed_scales,
    d.recoded,
    d.permuted_labels,
    d.swapped_columns,
    d.dropped_columns,
    d.blanked,
    d.rounded,
]
_NAMED = {disguise.__name__.replace("_", "-"): disguise for disguise in _DISGUISES}

HONEST: dict[str, Maker] = {
    "unseen": lambda p, rng: p.unseen,
    "unseen-half": lambda p, rng: p.unseen.iloc[::2],
    "unseen-resampled": lambda p, rng: p.unseen.sample(frac=2, replace=True, random_state=rng),
    "unseen-new-label": lambda p, rng: d.one_new_label(p.unseen, rng),
    "unseen-noisy": lambda p, rng: d.noisy(p.unseen, rng),
    "unseen-handful": lambda p, rng: p.unseen.iloc[:5],
    "unseen-columns-shuffled": lambda p, rng: d.shuffled_columns(p.unseen, rng),
    **{f"unseen-{name}": _disguised(disguise, 0) for name, disguise in _NAMED.items()},
}
LEAKY: dict[str, Maker] = {
    "everyone": lambda p, rng: mixed(rng, p.source),
    "resampled": lambda p, rng: p.source.sample(frac=1, replace=True, random_state=rng),
    "third": lambda p, rng: leaking(p, rng, 0.3),
    "tenth": lambda p, rng: leaking(p, rng, 0.1),
    "twenty": lambda p, rng: leaking(p, rng, 20),
    "twenty-noisy": lambda p, rng: leaking(p, rng, 20, d.noisy),
    "one-person": lambda p, rng: leaking(p, rng, 1),
    "handful": lambda p, rng: mixed(rng, p.source).iloc[:5],
    "drowned": lambda p, rng: d.drowned(d.noisy(p.source, rng).iloc[:50], p.unseen, rng),
    "five-columns": some_columns,
    "averaged-pairs": lambda p, rng: d.averaged_pairs(p.source, rng),
    "everyone-recoded": _disguised(d.recoded, 1.0),
    "everyone-all-disguised": lambda p, rng: d.recoded(d.new_units(p.source, rng), rng),
    **{f"tenth-{name}": _disguised(disguise, 0.1) for name, disguise in _NAMED.items()},
}

_PLAIN = ["unseen", "unseen-half", "unseen-resampled", "unseen-new-label"]
_PLAIN += ["everyone", "resampled", "third", "tenth"]
_AWKWARD = [*_PLAIN, "unseen-noisy", "twenty", "twenty-noisy", "tenth-rounded"]


def cases_for(table: str) -> list[str]:
    """Every disguise on the ordinary tables, and the plainer leaks on the awkward ones."""
    if table.endswith("labels"):
        return [*_PLAIN, "everyone-recoded"]
    ordinary = table in ("patients", "sd2011", "shoppers", "alzheimer-csf")
    return [*HONEST, *LEAKY] if ordinary else _AWKWARD


def trials(table: str, seed: int) -> Iterator[Trial]:
    parts = TABLES[table](np.random.default_rng(seed))
    for name in cases_for(table):
        yield Trial(name, name in LEAKY, parts, (HONEST | LEAKY)[name](parts, seeded(seed, name)))

"""Every way of looking for copies, under one false-alarm level."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from gatekeeper.plugin import Estimate, Mask, TableStudy
from gatekeeper.stats.excess import Scan
from gatekeeper.stats.intervals import wilson
from gatekeeper_plugins.privacy.copying.matching import Matches, matches
from gatekeeper_plugins.privacy.copying.pool import pool_of

DEFAULT_LEVEL = 0.005  # for a policy that shows these measures and has no rule on them


class Kind(Enum):
    VERBATIM = auto()
    NEAR = auto()


@dataclass(frozen=True, repr=False)
class Leak:
    """What one test found. Its p-value allows for the other tests."""

    kind: Kind
    view: Matches
    p_value: float
    people: Mask  # over the whole pool
    expected: float


def views(study: TableStudy) -> list[Matches]:
    return [matches(pool_of(study), study.release)]


def scans(view: Matches, side: Mask) -> list[tuple[Kind, Scan, float]]:
    """Each with its share of the level."""
    return [(Kind.VERBATIM, view.exact(side), 0.4), (Kind.NEAR, view.near(side), 0.4)]


def find_leaks(study: TableStudy, side: Mask, level: float) -> list[Leak]:
    leaks = []
    for view in views(study):
        for kind, scan, share in scans(view, side):
            excess, people = scan.excess(level * share), np.zeros(len(side), bool)
            people[side] = excess.flagged
            leaks.append(Leak(kind, view, min(1, excess.p_value / share), people, excess.expected))
    return leaks


def people_counted(count: int, out_of: int, reference: float, p_value: float) -> Estimate:
    low, high = (end * out_of for end in wilson(count, out_of))
    return Estimate(count, min(low, count), max(high, count), reference, p_value, count, out_of)

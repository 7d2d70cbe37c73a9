"""Who bears the risk: unusual people and small groups, beside everyone."""

from collections.abc import Iterator

import numpy as np

from gatekeeper.exhibits import Bars, Histogram, Sample, Side
from gatekeeper.plugin import (
    Estimate,
    Finding,
    Group,
    Mask,
    Measure,
    Measurement,
    Unit,
)
from gatekeeper.stats.intervals import wilson
from gatekeeper_plugins.privacy.copying.matching import Matches
from gatekeeper_plugins.privacy.copying.pool import Pool
from gatekeeper_plugins.privacy.copying.repeats import CROWD

_CLOSE = 0.95  # a match is close if it stands out more than this share of real people's do
_SMALL_GROUP = 0.02

CLOSELY_MATCHED = Measure(
    "copies.close_matches",
    "People with a close match",
    "The share of people with a synthetic row as like them as the closest real look-alikes are, "
    "among everyone, the most unusual tenth, and people in small groups.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="Some kinds of people are matched more closely than chance explains.",
    advice="Pool rare labels and smooth extreme values before the synthesizer is trained.",
)


def unusual(pool: Pool) -> Mask:
    """The tenth of people with the rarest labels and the most extreme amounts."""
    cells = pool.points
    tail = 2 * np.minimum(cells.high, cells.cap - cells.low)
    as_unusual = np.where(cells.low < 0, cells.floor, tail)  # a negative cell is a label
    oddness = pool.by_person(-np.log(np.minimum(as_unusual, cells.cap)).sum(axis=1, dtype=float))
    return np.asarray(oddness > np.quantile(oddness, 0.9))


def in_small_group(pool: Pool) -> Mask:
    """People with a label that few others have, in a column where most have a common one."""
    small = np.zeros(len(pool.table), bool)
    for name in pool.table.categorical:
        label = pool.table.labels(name) + 1
        rare = np.bincount(label)[label] < max(CROWD, _SMALL_GROUP * len(label))
        small |= rare & (rare.mean() < 0.25)
    return np.bincount(pool.table.person, small) > 0


def who_bears_it(view: Matches) -> Iterator[Finding]:
    pool = view.pool
    close = max(float(np.quantile(pool.gaps, _CLOSE)), 0.5)
    by_release = pool.by_person(view.gaps, view.neighbours.rows[:, 0]) > close
    by_others = pool.by_person(pool.gaps, pool.neighbours.rows[:, 0]) > close
    groups = {
        "Everyone": pool.members,
        "Most unusual tenth": pool.members & unusual(pool),
        "In a small group": pool.members & in_small_group(pool),
    }
    shares = {
        name: _share(by_release[group], by_others[group], view.rows / len(pool.table))
        for name, group in groups.items()
        if name == "Everyone" or group.sum() >= CROWD
    }
    yield Measurement.of_parts(CLOSELY_MATCHED, {name: both[1] for name, both in shares.items()})
    yield Bars(
        title="Who has a close match",
        how_to_read="A synthetic bar far beyond the real one means that those people are matched "
        "more closely by the release than by other real people.",
        group=Group.PRIVACY,
        about=CLOSELY_MATCHED.name,
        axis="People with a close match",
        unit=Unit.SHARE,
        bars={n: {Side.REAL: real, Side.SYNTHETIC: made} for n, (real, made) in shares.items()},
    )


def _share(by_release: Mask, by_others: Mask, ratio: float) -> tuple[Estimate, Estimate]:
    """What chance would give for a release of this size, and what this one gives."""
    found, people = int(by_release.sum()), len(by_release)
    chance = float(1 - (1 - by_others.mean()) ** ratio)
    return (
        Estimate(chance, people=int(by_others.sum()), out_of=people),
        Estimate(found / people, *wilson(found, people), chance, people=found, out_of=people),
    )


def how_matches_stand_out(view: Matches, about: Measure) -> Iterator[Histogram]:
    pool = view.pool
    matched = pool.table.person[view.neighbours.rows[:, 0]]
    sides = {Side.REAL: (pool.gaps, pool.table.person), Side.SYNTHETIC: (view.gaps, matched)}
    samples = {side: Sample(gap[gap > 1], who[gap > 1]) for side, (gap, who) in sides.items()}
    if all(len(sample.values) >= CROWD for sample in samples.values()):
        yield Histogram(
            title="Rows that resemble one real person more than any other",
            how_to_read="Copies show as synthetic rows to the right of where the real rows end.",
            group=Group.PRIVACY,
            about=about.name,
            axis="Likeness to that person, beyond likeness to the next few",
            samples=samples,
        )

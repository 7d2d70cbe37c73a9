"""Who bears the risk: unusual people and small groups, beside everyone."""

from collections.abc import Iterator

import numpy as np

from gatekeeper.exhibits import Bars, Side
from gatekeeper.plugin import (
    Estimate,
    Finding,
    Group,
    Mask,
    Measure,
    Measurement,
    Unit,
)
from gatekeeper.stats import wilson
from gatekeeper_plugins.privacy.copies.matching import Matches
from gatekeeper_plugins.privacy.copies.pool import Pool
from gatekeeper_plugins.privacy.copies.repeats import CROWD

_CLOSE = 0.95  # a match is close if it stands out more than this share of real people's do
_DEGREES = {"Close": _CLOSE, "Very close": 0.99, "Closer than any real pair": 1.0}
_TIE = 0.5  # nats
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
    term="near matches",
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
    groups = {
        "Everyone": pool.members,
        "Most unusual tenth": pool.members & unusual(pool),
        "In a small group": pool.members & in_small_group(pool),
    }
    shown = {name: who for name, who in groups.items() if name == "Everyone" or who.sum() >= CROWD}
    bars = {name: _matched(view, who, _CLOSE) for name, who in shown.items()}
    yield Measurement.of_parts(CLOSELY_MATCHED, {n: bar[Side.SYNTHETIC] for n, bar in bars.items()})
    yield _chart("Who has a close match", CLOSELY_MATCHED, bars)


def how_close(view: Matches, about: Measure) -> Bars:
    bars = {name: _matched(view, view.pool.members, share) for name, share in _DEGREES.items()}
    return _chart("How close the matches are", about, bars)


def _chart(title: str, about: Measure, bars: dict[str, dict[Side, Estimate]]) -> Bars:
    return Bars(
        title=title,
        how_to_read="A synthetic bar far beyond the real one means that the release matches "
        "people more closely than other real people do.",
        group=Group.PRIVACY,
        about=about.name,
        axis="People with such a match",
        unit=Unit.SHARE,
        bars=bars,
    )


def _matched(view: Matches, who: Mask, closer_than: float) -> dict[Side, Estimate]:
    """The share of them matched by the release, and by as many real rows."""
    pool, people = view.pool, int(who.sum())
    close = max(float(np.quantile(pool.gaps, closer_than)), _TIE)
    by_release, by_others = (
        int((pool.by_person(rows.gaps, rows.neighbours.rows[:, 0])[who] > close).sum())
        for rows in (view, pool)
    )
    chance = 1 - (1 - by_others / people) ** (view.rows / len(pool.table))
    interval = wilson(by_release, people)
    return {
        Side.REAL: Estimate(chance, people=by_others, out_of=people),
        Side.SYNTHETIC: Estimate(by_release / people, *interval, chance, None, by_release, people),
    }

"""Visits on a schedule. A label such as "week 4" says when its event is, so it is drawn first."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gatekeeper.plugin import BLANK, Floats, Ints, Mask, Table
from gatekeeper.plugin.synthesis import FEWEST
from gatekeeper_plugins.longitudinal.histories import opens, places
from gatekeeper_plugins.synthesizers.linked.nesting import holders
from gatekeeper_plugins.synthesizers.linked.partial_table import AUXILIARY, PartialTable, Rows
from gatekeeper_plugins.synthesizers.linked.values import draw_in_sequence, steps

_EXPLAINED = 0.7  # of the variance in the events' order
_NEARLY = 0.98  # as much as the best label explains: of those, the coarsest is taken
_MOST_LABELS = 200
_LONG = 5  # events for each owner
_ANY_STEP = 1e-6  # the chance of a step that too few people take, so that every length is possible


def add_schedule(
    events: PartialTable, real: Table, names: Sequence[str], owners: Rows, rng: np.random.Generator
) -> None:
    """In a long schedule, the number of events says which they are. In a short one, trees do."""
    if name := _schedule_column(real, names, owners[0]):
        column, known = replace(real.columns[name], name=f"{AUXILIARY}schedule"), real.values(name)
        if len(known) >= _LONG * opens(owners[0]).sum():
            events.add(column, known, _bridged(known, real.person, *owners, rng))
        else:
            events.add(column, known, draw_in_sequence(events, column, known, (), rng))


def _schedule_column(events: Table, names: Sequence[str], owner: Ints) -> str | None:
    """The label that says how far into its history an event is, if one does."""
    place = pd.Series(places(opens(owner))).rank()
    most = min(len(events) / 10, _MOST_LABELS)

    def common(name: str) -> Ints:
        labels = events.labels(name)
        return np.where(holders(labels, events.person) >= FEWEST, labels, BLANK)

    sizes = {name: len(events.columns[name].labels) for name in names if name in events.categorical}
    explained = {
        name: place.groupby(common(name)).transform("mean").var()
        for name, size in sizes.items()
        if size < most and place.var()
    }
    enough = max(_EXPLAINED * place.var(), _NEARLY * max(explained.values(), default=0))
    return min(
        (n for n in explained if explained[n] >= enough), key=sizes.__getitem__, default=None
    )


def _bridged(
    real: Floats, person: Ints, real_owner: Ints, owner: Ints, rng: np.random.Generator
) -> Floats:
    """A Markov chain of the labels, conditioned to end after each owner's number of events."""
    state, labels = pd.factorize(real, use_na_sentinel=False)
    moves = _transitions(state, len(labels), person, opens(real_owner))
    left = np.bincount(owner)[owner] - places(opens(owner)) - 1
    # For each number of further events: how likely each label is to have just so many follow it.
    ending = [moves[:-1, -1]]
    for _ in range(left.max(initial=0)):
        ending.append((after := moves[:-1, :-1] @ ending[-1]) / after.max().clip(1e-300))
    made, chances = np.full(len(owner), len(labels)), np.array(ending)
    for number, rows in enumerate(steps(opens(owner))):
        weights = (moves[made[rows - bool(number)], :-1] * chances[left[rows]]).cumsum(axis=1)
        made[rows] = (weights < weights[:, -1:] * rng.random((len(rows), 1))).sum(axis=1)
    return np.asarray(labels[made] if moves[-1].any() else np.full(len(owner), np.nan))


def _transitions(state: Ints, count: int, person: Ints, is_first: Mask) -> Floats:
    """The last line is for the start, and the last column for the end."""
    is_last, width = np.roll(is_first, -1), count + 1
    before = np.where(is_first, count, np.roll(state, 1))
    pairs = np.append(before * width + state, state[is_last] * width + count)
    pairs = pairs[holders(pairs, np.append(person, person[is_last])) >= FEWEST]
    counts = np.bincount(pairs, minlength=width * width).reshape(width, width)
    is_common = np.isin(
        np.arange(width), [*np.unique(state[holders(state, person) >= FEWEST]), count]
    )
    moves = counts / counts.sum(axis=1, keepdims=True).clip(1) + _ANY_STEP * is_common
    moves[-1, -1] = 0
    return np.asarray(moves)

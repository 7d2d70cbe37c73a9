"""For each history, the real ones that it most resembles, in time near-linear in the rows."""

import numpy as np

from gatekeeper.plugin import Floats, Ints
from gatekeeper.stats.search import NO_ROW, Neighbours
from gatekeeper.workers import run_blocks
from gatekeeper_plugins.privacy.histories.candidates import candidates
from gatekeeper_plugins.privacy.histories.likelihood import VIEWS
from gatekeeper_plugins.privacy.histories.sequences import Segments

_BLOCK = 5_000  # pairs


def most_similar(ours: Segments, real: Segments) -> list[Neighbours]:
    """In each view, and for each segment, the most alike of up to six real people.

    Given the real segments themselves, it leaves each one's own person out.
    """
    found = candidates(ours, real)
    segment, place = np.nonzero(found != NO_ROW)
    nats = np.full((len(VIEWS), *found.shape), -1.0)
    nats[:, segment, place] = compare(ours, real, segment, found[segment, place]).T
    return [_one_for_each_person(found, view, real.person) for view in nats]


def compare(ours: Segments, real: Segments, segments: Ints, real_segments: Ints) -> Floats:
    """For each pair, the evidence of a copy over all tables, in each view."""
    blocks = np.hsplit(np.array([segments, real_segments]), range(_BLOCK, len(segments), _BLOCK))
    return np.concatenate(run_blocks("Aligning", _evidence, (ours, real), blocks))


def _evidence(sides: tuple[Segments, Segments], pairs: Ints) -> Floats:
    from gatekeeper_plugins.privacy.histories.alignment import evidence

    tables = zip(sides[0].tables, sides[1].tables, strict=True)
    return np.asarray(np.sum([evidence(*both, *pairs) for both in tables], axis=0))


def _one_for_each_person(found: Ints, nats: Floats, person: Ints) -> Neighbours:
    found, nats = _best_first(found, nats)
    whose = person[found]
    again = np.tril(whose[:, :, None] == whose[:, None, :], -1).any(axis=2)
    found, nats = _best_first(np.where(again, NO_ROW, found), np.where(again, -1.0, nats))
    return Neighbours(found, nats.clip(0))


def _best_first(found: Ints, nats: Floats) -> tuple[Ints, Floats]:
    order = np.argsort(-nats, axis=1, kind="stable")
    return np.take_along_axis(found, order, 1), np.take_along_axis(nats, order, 1)

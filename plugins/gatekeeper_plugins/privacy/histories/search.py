"""For each history, the real ones that it most resembles, in time near-linear in the rows."""

from dataclasses import dataclass

import numpy as np

from gatekeeper.model.study import seeded
from gatekeeper.plugin import Floats, Ints
from gatekeeper.stats.search import NO_ROW, Neighbours
from gatekeeper.workers import in_threads
from gatekeeper_plugins.privacy.histories.candidate_index import Codes, Recipe, Shingler, recipes
from gatekeeper_plugins.privacy.histories.sequences import Episodes, Numbers, Sequences
from gatekeeper_plugins.privacy.histories.surprise import VIEWS

CANDIDATES = 6
_BLOCK = 20_000  # pairs


@dataclass(frozen=True, repr=False)
class _Shelf:
    recipe: Recipe
    codes: Codes  # sorted
    episode: Numbers


class Index:
    """Every shingle of every real history, whole and thinned, sorted."""

    def __init__(self, real: Episodes) -> None:
        self.real = real
        self.shelves = [_shelves(tracks) for tracks in real.tables]

    def search(self, ours: Episodes) -> list[Neighbours]:
        """In each view, and for each episode, the most alike of four real people.

        Given the real episodes themselves, it leaves each one's own person out.
        """
        rows = self._candidates(ours)
        episode, seat = np.nonzero(rows != NO_ROW)
        nats = np.full((len(VIEWS), *rows.shape), -1.0)
        nats[:, episode, seat] = compare(ours, self.real, episode, rows[episode, seat]).T
        return [self._nearest(rows, view) for view in nats]

    def _nearest(self, rows: Ints, nats: Floats) -> Neighbours:
        rows, nats = _best_first(rows, nats)
        person = self.real.person[rows]
        again = np.tril(person[:, :, None] == person[:, None, :], -1).any(axis=2)
        rows, nats = _best_first(np.where(again, NO_ROW, rows), np.where(again, -1.0, nats))
        return Neighbours(rows[:, :4], nats[:, :4].clip(0))

    def _candidates(self, ours: Episodes) -> Ints:
        from gatekeeper_plugins.privacy.histories.kernels import elect

        person = ours.person if ours is self.real else np.full(len(ours.person), NO_ROW)
        nominees = [
            self._nominees(Shingler(real, tracks), shelves, person)
            for real, tracks, shelves in zip(
                self.real.tables, ours.tables, self.shelves, strict=True
            )
        ]
        ballots = np.concatenate([table.ravel() for table in nominees])
        each = np.array([table.shape[1] for table in nominees])
        starts = np.cumsum([0, *(table.size for table in nominees[:-1])])
        bounds = starts + each * np.column_stack([t.first_row[t.first_track] for t in ours.tables])
        return elect(ballots, bounds, ours.rows, self.real.rows, CANDIDATES)

    def _nominees(self, shingler: Shingler, shelves: list[_Shelf], person: Ints) -> Numbers:
        """A line of votes for each row."""
        from gatekeeper_plugins.privacy.histories.kernels import VOTES, nominate

        voter = person[shingler.tracks.episode]
        nominees = np.full((len(voter), VOTES * len(shelves)), NO_ROW, np.int32)
        for number, shelf in enumerate(shelves):
            codes = shingler.codes(shelf.recipe, shelf.recipe.unbroken)
            order = np.argsort(codes)
            nominees[order, VOTES * number : VOTES * (number + 1)] = nominate(
                codes[order], voter[order], shelf.codes, shelf.episode, self.real.person
            )
        return nominees


def compare(ours: Episodes, real: Episodes, episodes: Ints, real_episodes: Ints) -> Floats:
    """For each pair, the evidence of a copy over all tables, in each view."""
    from gatekeeper_plugins.privacy.histories.kernels import evidence

    def block(start: int) -> Floats:
        pairs = episodes[start : start + _BLOCK], real_episodes[start : start + _BLOCK]
        tables = zip(ours.tables, real.tables, strict=True)
        return np.asarray(np.sum([evidence(*both, *pairs) for both in tables], axis=0))

    return np.concatenate(list(in_threads(block, range(0, len(episodes) + 1, _BLOCK))))


def _best_first(rows: Ints, nats: Floats) -> tuple[Ints, Floats]:
    order = np.argsort(-nats, axis=1, kind="stable")
    return np.take_along_axis(rows, order, 1), np.take_along_axis(nats, order, 1)


def _shelves(real: Sequences) -> list[_Shelf]:
    shingler, shelves = Shingler(real, real), []
    for recipe in recipes(real, seeded(0, "shingles")):
        patterns = [recipe.unbroken, *recipe.thinned]
        codes = np.concatenate([shingler.codes(recipe, offsets) for offsets in patterns])
        episode = np.tile(real.episode.astype(np.int32), len(patterns))
        order = np.argsort(codes, kind="stable")
        codes, episode = codes[order], episode[order]
        distinct = (np.diff(codes, prepend=-1) != 0) | (np.diff(episode, prepend=-1) != 0)
        shelves.append(_Shelf(recipe, codes[distinct], episode[distinct]))
    return shelves

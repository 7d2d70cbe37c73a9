"""A hidden Markov model of when events happen, fitted by maximum likelihood.

At each step of time a person is in an episode or not, and each state has its own chance of an
event. People fall into hidden groups, each with a chain of its own. The steps between two events
multiply to one matrix in closed form, so the cost follows the events and not the days.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from gatekeeper.plugin import Floats, Ints

_EXTREME = 14.0  # log odds
_CONVERGED = 1e-9  # a step's gain, relative to the log likelihood


@dataclass(frozen=True, repr=False)
class Sequences:
    """Gaps in whole steps, from 1. Each person's run from their entry in `bounds` to the next."""

    gaps: Ints
    bounds: Ints

    @cached_property
    def distinct(self) -> tuple[Ints, Ints]:
        return np.unique(self.gaps, return_inverse=True)


@dataclass(frozen=True)
class Chain:
    """Chances at each step. The first of each pair is for an episode."""

    switches: Floats  # of leaving the state
    emissions: Floats  # of an event

    @property
    def start(self) -> Floats:
        """The state at a typical event."""
        weights = self.switches[::-1] * self.emissions
        return np.asarray(weights / weights.sum())

    def moves(self, gaps: Ints) -> tuple[Floats, Floats]:
        """From the state at one event to that at the next, for each gap; and its log scale."""
        leave, enter = self.switches
        transitions = np.array([[1 - leave, leave], [enter, 1 - enter]])
        idle = transitions * (1 - self.emissions)
        centre = np.trace(idle) / 2
        radius = np.sqrt((idle[0, 0] - centre) ** 2 + idle[0, 1] * idle[1, 0])
        slow = (idle - (centre - radius) * np.eye(2)) / (2 * radius)
        fading = ((centre - radius) / (centre + radius)) ** (gaps - 1)
        powers = slow + fading[:, None, None] * (np.eye(2) - slow)
        moves = powers @ (transitions * self.emissions)
        return moves.clip(1e-100), (gaps - 1) * np.log(centre + radius)

    def log_likelihoods(self, sequences: Sequences) -> Floats:
        from gatekeeper_plugins.synthesizers.linked.chains import forward

        lengths, which = sequences.distinct
        return forward(self.start, *self.moves(lengths), which, sequences.bounds)


@dataclass(frozen=True)
class Mixture:
    chains: tuple[Chain, ...]
    shares: Floats

    @classmethod
    def fit(cls, sequences: Sequences, groups: int) -> "Mixture":
        from scipy.optimize import minimize

        def loss(odds: Floats) -> float:
            return float(-_mixture(odds).log_likelihoods(sequences).sum() / len(sequences.gaps))

        start = _first_guess(sequences.gaps, groups)
        bounds, options = [(-_EXTREME, _EXTREME)] * len(start), {"ftol": _CONVERGED, "gtol": 1e-6}
        return _mixture(minimize(loss, start, method="L-BFGS-B", bounds=bounds, options=options).x)

    def log_likelihoods(self, sequences: Sequences) -> Floats:
        """For each person."""
        each = np.array([chain.log_likelihoods(sequences) for chain in self.chains])
        return np.asarray(np.logaddexp.reduce(each + np.log(self.shares)[:, None]))

    def simulate(self, bounds: Ints, longest: int, rng: np.random.Generator) -> Ints:
        """Gaps of at most `longest` steps, laid out as in `Sequences`."""
        from gatekeeper_plugins.synthesizers.linked.chains import walk

        lines = []
        for chain in self.chains:
            moves, scales = chain.moves(np.arange(1, longest + 1))
            chances = moves * np.exp(scales)[:, None, None]
            lines.append(chances.transpose(1, 0, 2).reshape(2, -1).cumsum(axis=1))
        group = rng.choice(len(self.chains), len(bounds) - 1, p=self.shares)
        quiet = np.array([chain.start[1] for chain in self.chains])
        first = (rng.random(len(group)) < quiet[group]).astype(np.int64)
        return walk(np.array(lines), group, first, bounds, rng.random(bounds[-1]))


def _mixture(odds: Floats) -> Mixture:
    """From the log odds of each group's four chances, and of its share."""
    lines = odds.reshape(-1, 5)
    chains = tuple(Chain(*expit(line[:4]).reshape(2, 2)) for line in lines)
    return Mixture(chains, np.exp(lines[:, 4]) / np.exp(lines[:, 4]).sum())


def _first_guess(gaps: Ints, groups: int) -> Floats:
    """Short gaps fall within episodes and long ones between them. Groups differ in their pauses."""
    short, pauses = np.median(gaps) + 1, np.quantile(gaps, np.linspace(0.95, 0.8, groups)) + 2
    chances = [(0.3 / short, 1 / pause, 1 / short, 0.1 / pause, 0.5) for pause in pauses]
    return np.asarray(logit(chances).ravel())

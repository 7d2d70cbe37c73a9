"""AIM's loop: choose the cross-tables that the model gets most wrong, measure them, and refit.

Compiling each new model is most of the time, so a round measures several cross-tables, not one.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import combinations

import numpy as np

from gatekeeper.plugin import Ints, step
from gatekeeper_plugins.synthesizers.private.accounting import Accountant, noise_scale
from gatekeeper_plugins.synthesizers.private.graphical_model import (
    Clique,
    GraphicalModel,
    NoisyMarginal,
    cells_of,
    elimination_order,
    tree_cells,
)

ROUNDS = 5
ITERATIONS = 400  # of mirror descent; the last model gets four times as many
SELECTING = 0.1  # of each step's cost, as in the paper
ONE_WAY = 0.08  # of the budget
MOST_CELLS = 100_000  # in the junction tree
GROWTH = 2
MOST_CANDIDATES = 3000
SAMPLE = 60_000  # rows of the model, from which its cross-tables are estimated


def fit_privately(
    columns: Ints, sizes: Sequence[int], accountant: Accountant, rng: np.random.Generator
) -> GraphicalModel:
    """`columns` holds each real row's bins, as columns by rows. It spends all that is left."""
    exact = cache(partial(_cross_table, columns, sizes))

    def measured(clique: Clique, rho: float) -> NoisyMarginal:
        return NoisyMarginal(clique, accountant.counts(exact(clique), rho), noise_scale(rho))

    width = len(sizes)
    rho = accountant.rho_left * (ONE_WAY if width > 1 else 1) / width
    marginals = [measured((column,), rho) for column in range(width)]
    order = list(range(width))
    model = GraphicalModel.fitted(sizes, marginals, order, ITERATIONS)
    with step("Measuring privately", ROUNDS) as advance:
        for rounds_left in range(ROUNDS if width > 1 else 0, 0, -1):
            steps = _steps(model.total, width, accountant.rho)
            rho = accountant.rho_left / (rounds_left * steps)
            cliques = [marginal.clique for marginal in marginals]
            candidates = _candidates(cliques, width, rng)
            scores = _scores(candidates, exact, model, noise_scale(rho * (1 - SELECTING)), rng)
            # Room comes round by round, or a few large tables would leave none for other columns.
            room, joined = MOST_CELLS / GROWTH ** (rounds_left - 1), np.arange(width)
            for _ in range(steps):
                fits = tree_cells(sizes, cliques, order, candidates) <= room
                # A score is stale once this round has joined two of its columns.
                fresh = [len({*joined[list(clique)]}) == len(clique) for clique in candidates]
                open_ = np.flatnonzero((fits | np.array([len(c) == 1 for c in candidates])) & fresh)
                chosen = candidates[open_[accountant.best(scores[open_], 3, rho * SELECTING)]]
                marginals.append(measured(chosen, rho * (1 - SELECTING)))
                cliques.append(chosen)
                joined[np.isin(joined, joined[list(chosen)])] = joined[chosen[0]]
            order = elimination_order(sizes, cliques, order)
            iterations = ITERATIONS if rounds_left > 1 else 4 * ITERATIONS
            model = GraphicalModel.fitted(sizes, _combined(marginals), order, iterations)
            advance()
    return model


def _steps(people: float, width: int, rho: float) -> int:
    """More cross-tables for each column where there are more people, or more budget."""
    for_each_column = min(max(1.5 * math.log10(people * math.sqrt(rho / width) + 1) - 2, 1), 3)
    return math.ceil(for_each_column * width / ROUNDS)


def _candidates(cliques: Sequence[Clique], width: int, rng: np.random.Generator) -> list[Clique]:
    """Single columns, pairs, and the triples that extend a measured pair."""
    pairs = {pair for clique in cliques for pair in combinations(clique, 2)}
    triples = {tuple(sorted({*pair, column})) for pair in pairs for column in range(width)}
    larger = sorted({*combinations(range(width), 2), *triples})
    kept = rng.permutation(len(larger))[:MOST_CANDIDATES]
    return [*((column,) for column in range(width)), *(larger[at] for at in kept)]


def _scores(
    candidates: Sequence[Clique],
    exact: Callable[[Clique], Ints],
    model: GraphicalModel,
    scale: float,
    rng: np.random.Generator,
) -> Ints:
    """The model's error on each, less the noise that measuring it would bring.

    It counts once for each of its columns. In whole numbers, one person moves it by at most 3.
    """
    rows = model.rows(SAMPLE, rng)

    def score(clique: Clique) -> int:
        expected = np.rint(_cross_table(rows, model.sizes, clique) * model.total / SAMPLE)
        noise = round(math.sqrt(2 / math.pi) * scale * len(expected))
        return len(clique) * (int(np.abs(exact(clique) - expected).sum()) - noise)

    return np.array([score(clique) for clique in candidates])


def _cross_table(columns: Ints, sizes: Sequence[int], clique: Clique) -> Ints:
    size = math.prod(sizes[column] for column in clique)
    return np.bincount(cells_of(columns, sizes, clique), minlength=size)


def _combined(marginals: Sequence[NoisyMarginal]) -> list[NoisyMarginal]:
    """Each cross-table once, as the mean of its measurements, weighted by their precision."""
    combined = []
    for clique in dict.fromkeys(marginal.clique for marginal in marginals):
        own = [marginal for marginal in marginals if marginal.clique == clique]
        weights = [marginal.scale**-2 for marginal in own]
        counts = np.average([marginal.counts for marginal in own], axis=0, weights=weights)
        combined.append(NoisyMarginal(clique, counts, sum(weights) ** -0.5))
    return combined

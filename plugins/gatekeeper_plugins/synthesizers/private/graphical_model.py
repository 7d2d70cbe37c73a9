"""The graphical model that best fits the noisy cross-tables, estimated by mbi, and rows from it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np

from gatekeeper.plugin import Floats, Ints

with warnings.catch_warnings(action="ignore"):  # it advises settings for all of JAX
    import mbi
    from mbi.estimation import MirrorDescent, minimum_variance_unbiased_total
    from mbi.junction_tree import greedy_order, make_junction_tree, maximal_cliques
    from mbi.marginal_loss import from_linear_measurements

Clique = tuple[int, ...]  # columns, by their places, in rising order
BLOCK = 50  # iterations
LONGER_STEP = 256  # than mbi's cautious first one, since its line search is quick only to shorten


@dataclass(frozen=True, repr=False)
class NoisyMarginal:
    clique: Clique
    counts: Floats
    scale: float


@dataclass(frozen=True, repr=False)
class GraphicalModel:
    """The tables of a junction tree, each after the one that it hangs from."""

    sizes: Sequence[int]
    total: float
    tables: dict[Clique, Floats]

    @classmethod
    def fitted(
        cls,
        sizes: Sequence[int],
        marginals: Sequence[NoisyMarginal],
        order: Sequence[int],
        iterations: int,
    ) -> "GraphicalModel":
        """`order` is the order of elimination, which settles the tree."""
        domain = mbi.Domain(range(len(sizes)), sizes)
        with jax.enable_x64(True):
            given = [mbi.LinearMeasurement(m.counts, m.clique, m.scale) for m in marginals]
            tree, _ = make_junction_tree(domain, [m.clique for m in given], list(order))
            cliques = maximal_cliques(tree)
            loss = from_linear_measurements(given, domain)
            loss = replace(loss, cliques=cliques, lipschitz=loss.lipschitz / LONGER_STEP)
            total = minimum_variance_unbiased_total(given)
            zeros = {
                c: mbi.Factor(domain.project(c), np.zeros(domain.project(c).shape)) for c in cliques
            }
            potentials = mbi.CliqueVector(domain, cliques, zeros)
            for _ in range(iterations // BLOCK):
                potentials, found = _descend(loss, total, potentials)
            return cls(sizes, total, {c: np.asarray(found[c].values) for c in cliques})

    def rows(self, count: int, rng: np.random.Generator) -> Ints:
        """Columns by rows. Draws are stratified, which keeps cross-tables close to the model's."""
        made = np.empty((len(self.sizes), count), dtype=np.int64)
        drawn: set[int] = set()
        for clique, table in self.tables.items():
            for column in (c for c in clique if c not in drawn):
                given = [c for c in clique if c in drawn]
                axes = [clique.index(c) for c in (*given, column)]
                ordered = np.moveaxis(table, axes, range(len(axes)))
                joint = ordered.reshape(*ordered.shape[: len(axes)], -1).sum(axis=-1)
                joint = joint.reshape(-1, self.sizes[column])
                made[column] = _stratified(joint, cells_of(made, self.sizes, given), rng)
                drawn.add(column)
        return made


@jax.jit
def _descend(loss: Any, total: float, potentials: Any) -> tuple[Any, Any]:
    """As one program. Called plainly, mbi compiles hundreds of small ones for each model."""
    model = MirrorDescent().estimate(
        potentials.domain, loss, total, iters=BLOCK, warm_start=potentials
    )
    return model.potentials, model.marginals


def cells_of(columns: Ints, sizes: Sequence[int], clique: Sequence[int]) -> Ints:
    """Each row's place in the flattened cross-table of those columns."""
    cells = np.zeros(columns.shape[1], dtype=np.int64)
    for column in clique:
        cells *= sizes[column]
        cells += columns[column]
    return cells


def _stratified(joint: Floats, groups: Ints, rng: np.random.Generator) -> Ints:
    """For each row, a draw from its group's row of `joint`."""
    shuffled = rng.permutation(len(groups))
    order = shuffled[np.argsort(groups[shuffled], kind="stable")]
    counts, own = np.bincount(groups, minlength=len(joint)), groups[order]
    rank = np.arange(len(own)) - (counts.cumsum() - counts)[own]
    share = (rank + rng.random(len(joint))[own]) / counts[own]
    running = (joint + 1e-300).cumsum(axis=1)
    edges = running / running[:, -1:] + np.arange(len(joint))[:, None]
    found = np.empty(len(own), dtype=np.int64)
    found[order] = np.searchsorted(edges.ravel(), own + share, side="right") - own * joint.shape[1]
    return found.clip(0, joint.shape[1] - 1)


def elimination_order(
    sizes: Sequence[int], cliques: Sequence[Clique], last: list[int]
) -> list[int]:
    """A greedy one, unless the last one makes a smaller tree."""
    domain = mbi.Domain(range(len(sizes)), sizes)
    orders = greedy_order(domain, cliques)[0], last
    return min(orders, key=lambda order: tree_cells(sizes, cliques, order, [(0,)])[0])


def tree_cells(
    sizes: Sequence[int], cliques: Sequence[Clique], order: Sequence[int], more: Sequence[Clique]
) -> Floats:
    """The cells of the junction tree, were each of `more` added to `cliques`.

    mbi's own count takes milliseconds for each, and thousands are asked at every step.
    """
    place, logs = np.argsort(order), np.log(np.asarray(sizes)[list(order)])
    later = np.zeros((len(order), len(more), len(order)), dtype=bool)
    for clique in cliques:
        later[place[list(clique)].min(), :, place[list(clique)]] = True
    each, cells = np.arange(len(more)), np.zeros(len(more))
    added = place[[(*clique, *clique[:1] * 2)[:3] for clique in more]]
    later[added.min(axis=1)[:, None], each[:, None], added] = True
    for step, neighbours in enumerate(later):
        neighbours[:, step] = False
        cells += np.exp(logs[step] + neighbours @ logs)
        later[neighbours.argmax(axis=1), each] |= neighbours
    return cells

"""Small trained generators. Each has a setting that runs from smooth to memorising."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, softmax
from sklearn.ensemble import RandomTreesEmbedding
from sklearn.neighbors import NearestNeighbors

from benchmarks.leaks.disguises import amounts
from benchmarks.leaks.tables import Rng

_PEOPLE_PER_KNOT = 25


class Embedding:
    """Rows as vectors: normal scores for amounts, and flags for labels and blanks.

    Amounts are read back from a coarse quantile curve, so that only the model can leak.
    """

    def __init__(self, rows: pd.DataFrame) -> None:
        self.rows, self.amounts = rows, amounts(rows)
        ranks = (rows[self.amounts].rank() - 0.5) / rows[self.amounts].count()
        self.labels = {n: rows[n].isna() if n in self.amounts else rows[n] for n in rows}
        codes = [pd.factorize(cells, use_na_sentinel=False)[0] for cells in self.labels.values()]
        blocks = [ndtri(ranks.fillna(0.5).to_numpy()), *(np.eye(c.max() + 1)[c] for c in codes)]
        self.ends = np.cumsum([block.shape[1] for block in blocks])[:-1]
        self.vectors = np.hstack(blocks)

    def decoded(self, vectors: np.ndarray) -> pd.DataFrame:
        scores, *flags = np.split(vectors, self.ends, axis=1)
        made = pd.DataFrame(
            {
                name: cells.drop_duplicates().iloc[flag.argmax(axis=1)].reset_index(drop=True)
                for (name, cells), flag in zip(self.labels.items(), flags, strict=True)
            }
        )
        for name, score in zip(self.amounts, scores.T, strict=True):
            made[name] = _on_curve(self.rows[name].dropna(), ndtr(score)).mask(made[name])
        return made


def _on_curve(known: pd.Series, shares: np.ndarray) -> pd.Series:
    ordered = np.sort(known.to_numpy(float))
    groups = np.array_split(ordered, max(len(ordered) // _PEOPLE_PER_KNOT, 2))
    places = (np.arange(len(groups)) + 0.5) / len(groups)
    decimals = next((d for d in range(9) if (ordered.round(d) == ordered).all()), 9)
    return pd.Series(np.interp(shares, places, [g.mean() for g in groups]).round(decimals))


def _draw(weights: np.ndarray, rng: Rng) -> np.ndarray:
    """A column for each row, in proportion to its weights."""
    totals = weights.cumsum(axis=1)
    return (totals < rng.random((len(weights), 1)) * totals[:, -1:]).sum(axis=1)


def copula(rows: pd.DataFrame, rng: Rng, size: int, *, real_values: bool = False) -> pd.DataFrame:
    """One Gaussian. With `real_values`, each amount becomes the real one of its rank."""
    space = Embedding(rows)
    mean, covariance = space.vectors.mean(axis=0), np.cov(space.vectors.T)
    made = space.decoded(rng.multivariate_normal(mean, covariance, size, method="eigh"))
    for name in space.amounts if real_values else ():
        drawn = np.sort(rng.choice(rows[name].dropna(), made[name].count()))
        made.loc[made[name].dropna().sort_values().index, name] = drawn
    return made


def forest(rows: pd.DataFrame, rng: Rng, size: int, *, leaf: int) -> pd.DataFrame:
    """Columns are independent within a random tree's leaf, as in adversarial random forests."""
    space = Embedding(rows)
    trees = RandomTreesEmbedding(
        10, max_depth=None, min_samples_leaf=leaf, random_state=int(rng.integers(2**31))
    )
    leaves = trees.fit(space.vectors).apply(space.vectors).T
    tree, start = rng.integers(10, size=size), rng.integers(len(rows), size=size)
    together = leaves[tree] == leaves[tree, start][:, None]
    scores, *flags = np.split(space.vectors, space.ends, axis=1)
    return space.decoded(np.column_stack([c[_draw(together, rng)] for c in (*scores.T, *flags)]))


def diffusion(rows: pd.DataFrame, rng: Rng, size: int, *, stop: float) -> pd.DataFrame:
    """The ideal denoiser of the training rows, which cannot resolve noise smaller than `stop`."""
    space = Embedding(rows)
    real = space.vectors
    made = real[rng.integers(len(real), size=size)] + rng.normal(0, stop, (size, real.shape[1]))
    weights = softmax((made @ real.T - (real**2).sum(axis=1) / 2) / stop**2, axis=1)
    denoised = weights @ real
    spread = np.sqrt((weights @ real**2 - denoised**2).clip(0))
    return space.decoded(denoised + spread * rng.normal(size=made.shape))


def avatars(rows: pd.DataFrame, rng: Rng, size: int, *, neighbours: int) -> pd.DataFrame:
    """A random weighted mean of each person's neighbours, who do not include the person."""
    space = Embedding(rows)
    near = NearestNeighbors(n_neighbors=neighbours).fit(space.vectors).kneighbors()[1]
    near = near[rng.permutation(size) % len(rows)]
    weights = rng.dirichlet(np.full(neighbours, 0.5), size)
    return space.decoded(np.einsum("ij,ijk->ik", weights, space.vectors[near]))


def low_rank(rows: pd.DataFrame, rng: Rng, size: int, *, kept: int) -> pd.DataFrame:
    """Each person keeps their leading principal components, and the rest are drawn afresh."""
    space = Embedding(rows)
    mean = space.vectors.mean(axis=0)
    places, spread, axes = np.linalg.svd(space.vectors - mean, full_matrices=False)
    made = rng.normal(0, len(rows) ** -0.5, (size, len(spread)))
    made[:, :kept] = places[rng.integers(len(rows), size=size), :kept]
    return space.decoded(mean + (made * spread) @ axes)


def rank_swap(rows: pd.DataFrame, rng: Rng, size: int, *, reach: float) -> pd.DataFrame:
    """Each cell is taken from someone within `reach` of its rank, as in disclosure control."""
    start, made = rng.permutation(size) % len(rows), {}
    for name in rows:
        order = rows[name].reset_index(drop=True).sample(frac=1, random_state=rng)
        order = order.sort_values(kind="stable").index.to_numpy()
        moved = np.argsort(order)[start] + rng.uniform(-reach, reach, size) * len(rows)
        made[name] = rows[name].iloc[order[moved.astype(int) % len(rows)]].reset_index(drop=True)
    return pd.DataFrame(made)

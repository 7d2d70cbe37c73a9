"""Ward's clusters of people, in memory linear in their number."""

import numpy as np

from gatekeeper.plugin import Floats, Ints, Table
from gatekeeper.stats import model_matrix

SMALLEST = 10  # people in a cluster
_MOST_CELLS = 2048
_FAR = 4  # standard deviations; an outlier must not decide a cut


def ward_clusters(people: Table, clusters: int) -> Ints:
    """Each row's cluster, from 0.

    People are first halved again and again into cells of like size. Ward's criterion depends only
    on the size and the centre of what it joins, so from there on it runs on the cells' centres.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    labels = np.zeros(len(people), np.int64)
    if not people.features or len(people) < 2 * SMALLEST:
        return labels
    points = model_matrix(people, people, people.features).clip(-_FAR, _FAR)
    cells = [np.arange(len(points))]
    while len(cells) < _MOST_CELLS and len(cells[0]) >= 2 * SMALLEST:
        cells = [half for cell in cells for half in _halves(points[cell], cell)]
    tree = linkage([points[cell].mean(axis=0) for cell in cells], "ward")
    for cell, label in zip(cells, fcluster(tree, clusters, "maxclust"), strict=True):
        labels[cell] = label - 1
    return labels


def _halves(points: Floats, rows: Ints) -> list[Ints]:
    """Cut at the median of the first principal component. The smaller half comes first."""
    centred = points - points.mean(axis=0)
    axis = centred[np.square(centred).sum(axis=1).argmax()]
    for _ in range(5):
        axis = centred.T @ (centred @ axis)
        axis /= np.linalg.norm(axis) or 1
    return np.split(rows[np.argsort(centred @ axis, kind="stable")], [len(rows) // 2])

"""Grow a classification and regression tree (Breiman et al. 1984), and find each row's leaf.

Each node cuts its own rows' targets into a few classes, so one criterion serves amounts and labels,
and thousands of labels cost no more than a dozen.
"""

import numpy as np

from gatekeeper.plugin import Floats, Ints, Mask
from gatekeeper.stats.compiled import compiled
from gatekeeper_plugins.synthesizers.bins import BINS, Bytes

_AMOUNT_CLASSES = 8
_LABEL_CLASSES = 24
_START, _STOP, _PREDICTOR, _FORK = range(4)  # of a node; the predictor is -1 at a leaf


@compiled
def grow(
    bins: Bytes,
    nominal: Mask,
    target: Floats,
    ordered: bool,
    person: Ints,
    leaf: int,
    evidence: float,
) -> tuple[Ints, Mask, Ints]:
    """The nodes, the bins that go left at each fork, and the rows in the order of their leaves.

    `bins` has a line for each predictor, and its rows are sorted by `target`. A leaf holds at
    least `leaf` people. `person` is empty where everyone has one row. A split must gain `evidence`
    more than luck would, unless that is negative.
    """
    rows, spare = np.arange(len(target)), np.empty(len(target), np.int64)
    lefts = np.empty((len(rows) // leaf + 1, BINS), np.bool_)
    nodes = np.full((2 * len(lefts), 4), -1)
    visits = np.zeros(person.max() + 1 if len(person) else 0)
    counts = np.zeros((BINS, _LABEL_CLASSES))
    nodes[0, _START], nodes[0, _STOP] = 0, len(rows)
    forks, pending = 0, [0]  # depth first, so that a branch's rows stay in the cache
    while pending:
        node, left = nodes[pending.pop()], lefts[forks]
        members = rows[node[_START] : node[_STOP]]
        if len(members) >= 2 * leaf and target[members[0]] != target[members[-1]]:
            classes = _classes(target, members, _AMOUNT_CLASSES if ordered else _LABEL_CLASSES)
            shares = _shares(person, members, visits)
            node[_PREDICTOR] = _split(
                bins, nominal, members, classes, ordered, shares, leaf, evidence, counts, left
            )
        if node[_PREDICTOR] >= 0:
            middle = node[_START] + _divide(members, bins[node[_PREDICTOR]], left, spare)
            first, second = nodes[2 * forks + 1], nodes[2 * forks + 2]
            first[_START], first[_STOP] = node[_START], middle
            second[_START], second[_STOP] = middle, node[_STOP]
            pending.append(2 * forks + 2)
            pending.append(2 * forks + 1)
            node[_FORK], forks = forks, forks + 1
    return nodes[: 2 * forks + 1], lefts[:forks], rows


@compiled
def descend(nodes: Ints, lefts: Mask, bins: Bytes) -> Ints:
    """For each row, the node that is its leaf. The rows go down together, which suits the cache."""
    rows, spare = np.arange(bins.shape[1]), np.empty(bins.shape[1], np.int64)
    leaves, ranges = np.empty(len(rows), np.int64), np.zeros((len(nodes), 2), np.int64)
    ranges[0, 1] = len(rows)
    for at in range(len(nodes)):
        start, stop = ranges[at, 0], ranges[at, 1]
        predictor, fork = nodes[at, _PREDICTOR], nodes[at, _FORK]
        if predictor < 0:
            for i in range(start, stop):
                leaves[rows[i]] = at
        elif start < stop:
            middle = start + _divide(rows[start:stop], bins[predictor], lefts[fork], spare)
            ranges[2 * fork + 1, 0], ranges[2 * fork + 1, 1] = start, middle
            ranges[2 * fork + 2, 0], ranges[2 * fork + 2, 1] = middle, stop
    return leaves


def leaf_bounds(nodes: Ints) -> tuple[Ints, Ints]:
    """Where each leaf starts and the last one ends; and for a node that is a leaf, which it is."""
    bounds = np.unique(nodes[:, [_START, _STOP]])
    return bounds, bounds.searchsorted(nodes[:, _START])


@compiled
def classes_in_leaves(target: Floats, rows: Ints, bounds: Ints, most: int) -> Bytes:
    """Each leaf's own rows, cut into classes of like size."""
    classes = np.empty(len(rows), np.uint8)
    for leaf in range(len(bounds) - 1):
        own = _classes(target, rows[bounds[leaf] : bounds[leaf + 1]], most)
        for i in range(len(own)):  # numba takes a second to compile the copying of a slice
            classes[bounds[leaf] + i] = own[i]
    return classes


@compiled
def _divide(rows: Ints, bins: Bytes, left: Mask, spare: Ints) -> int:
    """Move the rows that go left to the front, keeping each side in order."""
    kept = moved = 0
    for row in rows:
        rows[kept] = spare[moved] = row
        kept += left[bins[row]]
        moved += 1 - left[bins[row]]
    for i in range(moved):
        rows[kept + i] = spare[i]
    return kept


@compiled
def _classes(target: Floats, node: Ints, most: int) -> Bytes:
    """Cut sorted targets into classes of like size. A run of equal values is never divided."""
    classes = np.empty(len(node), np.uint8)
    current = opened = start = 0
    while start < len(node):
        stop = start + 1
        while stop < len(node) and target[node[stop]] == target[node[start]]:
            stop += 1
        if start > opened and (stop - opened) * (most - current) > len(node) - opened:
            current, opened = current + 1, start
        classes[start:stop] = current
        start = stop
    return classes


@compiled
def _shares(person: Ints, node: Ints, visits: Floats) -> Floats:
    """Each row's share of its person. Their sum over any rows is at most the people among them."""
    shares = np.ones(len(node))
    if len(person):
        for row in node:
            visits[person[row]] += 1
        for i, row in enumerate(node):
            shares[i] /= visits[person[row]]
        for row in node:
            visits[person[row]] = 0
    return shares


@compiled
def _split(
    real: Bytes,
    nominal: Mask,
    node: Ints,
    classes: Bytes,
    ordered: bool,
    shares: Floats,
    leaf: int,
    evidence: float,
    counts: Floats,
    left: Mask,
) -> int:
    """The best predictor, with the bins that go left marked in `left`; or -1 to make a leaf."""
    expected, scale, freedom = _baseline(classes, ordered, leaf)
    people, sizes = np.zeros(BINS), np.zeros(BINS)
    present, excess = np.empty(BINS, np.int64), np.empty((BINS, len(scale)))
    best, chosen = 0.0 if evidence >= 0 else -np.inf, -1
    for predictor in range(len(real)):
        bins, found = real[predictor], 0
        if _is_constant(bins, node):
            continue
        bottom, top = BINS, 0
        for i in range(len(node)):
            own = bins[node[i]]
            counts[own, classes[i]] += 1
            people[own] += shares[i]
            bottom, top = min(bottom, int(own)), max(top, int(own))
        for b in range(bottom, top + 1):
            if people[b]:
                present[found], found = b, found + 1
                sizes[b] = _drain(counts[b], expected, scale, ordered, excess[b])
        order, free = present[:found], nominal[predictor] and found > 2
        if free:
            order = _arranged(order, excess, sizes)
        gain, cut = _best_cut(order, excess, sizes, people, len(node), leaf)
        # More ways to cut, and more classes, give a larger gain by luck alone.
        ways = found - 2 if free else np.log(found)
        gain -= (
            ways + evidence + freedom + (freedom * (ways + evidence)) ** 0.5
            if evidence >= 0
            else ways
        )
        if gain > best:
            best, chosen = gain, predictor
            _mark(left, order, cut, sizes, free)
        people[bottom : top + 1] = 0
    return chosen


@compiled
def _is_constant(bins: Bytes, node: Ints) -> bool:
    for row in node:  # noqa: SIM110 (numba compiles no generator)
        if bins[row] != bins[node[0]]:
            return False
    return True


@compiled
def _baseline(classes: Bytes, ordered: bool, leaf: int) -> tuple[Floats, Floats, float]:
    """Each class's share, a scale that makes gains like Pearson's or Anderson and Darling's, and
    the mean gain of a random split.

    The scale is damped, so that the tree does not chase a class of one or two people.
    """
    shares = np.zeros(int(classes[-1]) + 1)
    for member in classes:
        shares[member] += 1 / len(classes)
    damping = leaf / len(classes)
    counted = np.cumsum(shares) if ordered else shares
    variance = counted * (1 - counted)
    scale = ((variance + damping) * len(shares) / 2 if ordered else shares + damping) ** -0.5
    return shares, scale, max((variance * scale**2).sum(), 0.0)


@compiled
def _drain(counts: Floats, expected: Floats, scale: Floats, ordered: bool, excess: Floats) -> float:
    """Turn one bin's counts into their scaled excess over what is expected, and clear them."""
    size = running = 0.0
    for k in range(len(expected)):
        size += counts[k]
    for k in range(len(expected)):
        running = running * ordered + counts[k] - size * expected[k]
        excess[k], counts[k] = running * scale[k], 0
    return size


@compiled
def _arranged(bins: Ints, excess: Floats, sizes: Floats) -> Ints:
    """Labels in order along the first principal component (Coppersmith, Hong and Hosking 1999)."""
    axis, places = np.sqrt(np.arange(1.0, excess.shape[1] + 1)), np.zeros(len(bins))
    for _ in range(4):
        for i, b in enumerate(bins):
            places[i] = 0
            for k in range(len(axis)):
                places[i] += excess[b, k] * axis[k] / sizes[b]
        axis[:] = 0
        for i, b in enumerate(bins):
            for k in range(len(axis)):
                axis[k] += excess[b, k] * places[i]
    return bins[np.argsort(places)]


@compiled
def _best_cut(
    order: Ints, excess: Floats, sizes: Floats, people: Floats, rows: int, leaf: int
) -> tuple[float, int]:
    """The largest gain from sending the first few bins left, and how many they are."""
    running = np.zeros(excess.shape[1])
    everyone = size = behind = 0.0
    for b in order:
        everyone += people[b]
    best, cut = -np.inf, 0
    for i, b in enumerate(order):
        size, behind, gain = size + sizes[b], behind + people[b], 0.0
        if everyone - behind < leaf:
            break
        for k in range(len(running)):
            running[k] += excess[b, k]
            gain += running[k] ** 2
        gain *= rows / (size * (rows - size))
        if behind >= leaf and gain > best:
            best, cut = gain, i + 1
    return best, cut


@compiled
def _mark(left: Mask, order: Ints, cut: int, sizes: Floats, free: bool) -> None:
    """A bin that no real row of the node has follows its neighbours, or else the larger side."""
    if not free:
        left[:] = False
        left[: (order[cut - 1] + order[cut]) // 2 + 1] = True
        return
    lead = 0.0
    for i, b in enumerate(order):
        lead += sizes[b] if i < cut else -sizes[b]
    left[:] = lead > 0
    for i, b in enumerate(order):
        left[b] = i < cut

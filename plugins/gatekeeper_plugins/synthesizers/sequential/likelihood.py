"""The compiled loops of `effects`. Importing numba is slow, so import this only on use.

Rows stand in the order of their leaves, which start at `bounds`. In a leaf, a row falls in class k
with a chance in proportion to base[k] × exp(scores[k] × its linear predictor).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatekeeper.plugin import Floats, Ints
from gatekeeper.stats.compiled import compiled
from gatekeeper_plugins.synthesizers.bins import BINS, Bytes

Singles = NDArray[np.float32]

_LARGEST_LOG_ODDS = 30.0
_BLOCK = 256  # rows that stay in the processor's cache
_BALANCING_ROUNDS = 30
_BALANCED = 0.02  # standard deviations of a class's count


class LeafModel(NamedTuple):
    classes: Bytes
    bounds: Ints
    counts: Floats  # leaves by classes, as are the next two
    scores: Floats
    base: Floats


@compiled
def class_sums(
    leaf: Ints, classes: Bytes, score: Floats, leaves: int, most: int
) -> tuple[Floats, Floats]:
    counts, sums = np.zeros((leaves, most)), np.zeros((leaves, most))
    for i, k in enumerate(classes):
        counts[leaf[i], k] += 1
        sums[leaf[i], k] += score[i]
    return counts, sums


@compiled
def cross_products(
    bins: Bytes, rows: Ints, lines: Ints, tables: Floats, first: Floats, second: Floats
) -> tuple[Floats, Floats]:
    """For each term, centred: its sums of products with two series, and its sum of squares."""
    products, squares = np.zeros((2, len(lines))), np.zeros(len(lines))
    sums = np.zeros((BINS, 3))
    for term, line in enumerate(lines):
        if term == 0 or line != lines[term - 1]:
            sums[:] = 0
            cells = bins[line]
            for i, row in enumerate(rows):
                at = cells[row]
                sums[at, 0] += first[i]
                sums[at, 1] += second[i]
                sums[at, 2] += 1
        total = 0.0
        for at in range(BINS):
            value = tables[term, at]
            products[0, term] += value * sums[at, 0]
            products[1, term] += value * sums[at, 1]
            squares[term] += value * value * sums[at, 2]
            total += value * sums[at, 2]
        squares[term] -= total * total / len(rows)
    return products, squares


@compiled
def term_matrix(
    bins: Bytes, rows: Ints, lines: Ints, tables: Floats, bounds: Ints
) -> tuple[Singles, Floats]:
    """Rows by terms, and the terms' means in each leaf."""
    matrix = np.empty((len(rows), len(lines)), np.float32)
    means = np.zeros((len(bounds) - 1, len(lines)))
    for leaf in range(len(means)):
        start, stop = bounds[leaf], bounds[leaf + 1]
        for first in range(start, stop, _BLOCK):
            for term in range(len(lines)):
                table, cells, total = tables[term], bins[lines[term]], 0.0
                for i in range(first, min(first + _BLOCK, stop)):
                    matrix[i, term] = value = table[cells[rows[i]]]
                    total += value
                means[leaf, term] += total / (stop - start)
    return matrix, means


@compiled
def profile(
    matrix: Singles,
    weights: Floats,
    centres: Floats,
    classes: Bytes,
    bounds: Ints,
    counts: Floats,
    scores: Floats,
    base: Floats,
    residuals: Floats,
    variances: Floats,
) -> float:
    """The log-likelihood, once `base` is set so that each leaf keeps its classes' counts.

    Each row's residual score and its variance are written to the last two.
    """
    odds, likelihood = np.empty(((bounds[1:] - bounds[:-1]).max(), counts.shape[1])), 0.0
    for leaf in range(len(counts)):
        start, size = bounds[leaf], bounds[leaf + 1] - bounds[leaf]
        own, score = base[leaf], scores[leaf]
        for i in range(size):
            linear = -centres[leaf]
            for term in range(len(weights)):
                linear += matrix[start + i, term] * weights[term]
            for k in range(len(own)):
                odds[i, k] = _odds(score[k] * linear)
        _balance(odds[:size], counts[leaf], own)
        for i in range(size):
            total = mean = square = 0.0
            for k in range(len(own)):
                chance = own[k] * odds[i, k]
                total, mean = total + chance, mean + chance * score[k]
                square += chance * score[k] ** 2
            k, mean = classes[start + i], mean / total
            likelihood += math.log(own[k] * odds[i, k] / total)
            residuals[start + i] = score[k] - mean
            variances[start + i] = max(square / total - mean**2, 0)
    return likelihood


@compiled
def gradient(matrix: Singles, bounds: Ints, residuals: Floats, variances: Floats) -> Floats:
    """Of the weights, net of each leaf's own level."""
    total = np.zeros(matrix.shape[1])
    for leaf in range(len(bounds) - 1):
        start, stop = bounds[leaf], bounds[leaf + 1]
        level = residuals[start:stop].sum() / (variances[start:stop].sum() + 1e-300)
        for i in range(start, stop):
            residual = residuals[i] - level * variances[i]
            for term in range(len(total)):
                total[term] += residual * matrix[i, term]
    return total


@compiled
def information(matrix: Singles, bounds: Ints, variances: Floats) -> Floats:
    """Fisher's, of the weights, net of each leaf's own level. Most terms of a row are 0."""
    terms = matrix.shape[1]
    total, sums, used = np.zeros((terms, terms)), np.empty(terms), np.empty(terms + 1, np.int64)
    for leaf in range(len(bounds) - 1):
        sums[:], weight = 0, 1e-300
        for i in range(bounds[leaf], bounds[leaf + 1]):
            weight, count = weight + variances[i], 0
            for a in range(terms):
                used[count] = a
                count += matrix[i, a] != 0
            for at in range(count):
                a = used[at]
                scaled = variances[i] * matrix[i, a]
                sums[a] += scaled
                for b in range(terms):
                    total[a, b] += scaled * matrix[i, b]
        for a in range(terms):
            for b in range(terms):
                total[a, b] -= sums[a] * sums[b] / weight
    return total


@compiled
def draw_classes(
    linear: Floats, leaves: Ints, scores: Floats, base: Floats, luck: Floats
) -> tuple[Ints, Floats, Floats]:
    """Each row's class, and the mean and variance of its score."""
    classes, running = np.empty(len(luck), np.int64), np.empty(base.shape[1])
    means, variances = np.empty(len(luck)), np.empty(len(luck))
    for i, leaf in enumerate(leaves):
        total = mean = square = 0.0
        for k in range(len(running)):
            chance = base[leaf, k] * _odds(scores[leaf, k] * linear[i])
            total, mean = total + chance, mean + chance * scores[leaf, k]
            running[k], square = total, square + chance * scores[leaf, k] ** 2
        k, total = 0, total + 1e-300
        while k < len(running) - 1 and running[k] <= luck[i] * total:
            k += 1
        classes[i], means[i] = k, mean / total
        variances[i] = max(square / total - means[i] ** 2, 0)
    return classes, means, variances


@compiled
def _odds(log_odds: float) -> float:
    return math.exp(min(max(log_odds, -_LARGEST_LOG_ODDS), _LARGEST_LOG_ODDS)) if log_odds else 1.0


@compiled
def _balance(odds: Floats, counts: Floats, base: Floats) -> None:
    """Iterative proportional fitting."""
    expected = np.empty(len(base))
    for _ in range(_BALANCING_ROUNDS):
        expected[:] = 0
        for i in range(len(odds)):
            total = 0.0
            for k in range(len(base)):
                total += base[k] * odds[i, k]
            total = 1 / total
            for k in range(len(base)):
                expected[k] += odds[i, k] * total
        worst = 0.0
        for k in range(len(base)):
            if counts[k]:
                worst = max(worst, abs(expected[k] * base[k] - counts[k]) / counts[k] ** 0.5)
                base[k] = counts[k] / expected[k]
        if worst < _BALANCED:
            return

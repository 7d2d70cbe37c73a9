"""The exact nearest-record search: encode two tables as `Points` alike, then call `nearest`."""

from gatekeeper.stats.search.distances import by_euclid, by_gower, by_hamming
from gatekeeper.stats.search.keys import NO_ROW
from gatekeeper.stats.search.labels import AMOUNT, distinct_labels, label_numbers, sorted_amounts
from gatekeeper.stats.search.neighbours import Neighbours, best_scores, nearest, reranked
from gatekeeper.stats.search.points import Points, contributions
from gatekeeper.stats.search.surprise import blurred, by_surprise, normal_scores, surprise_points

__all__ = [
    "AMOUNT",
    "NO_ROW",
    "Neighbours",
    "Points",
    "best_scores",
    "blurred",
    "by_euclid",
    "by_gower",
    "by_hamming",
    "by_surprise",
    "contributions",
    "distinct_labels",
    "label_numbers",
    "nearest",
    "normal_scores",
    "reranked",
    "sorted_amounts",
    "surprise_points",
]

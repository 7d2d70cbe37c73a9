"""The exact nearest-record search: encode two tables as `Points` alike, then call `nearest`."""

from gatekeeper.stats.search.distances import by_euclid, by_gower, by_hamming
from gatekeeper.stats.search.keys import NO_ROW
from gatekeeper.stats.search.neighbours import (
    Neighbours,
    best_scores,
    most_similar,
    nearest,
    surprise_points,
)
from gatekeeper.stats.search.points import Points, contributions
from gatekeeper.stats.search.surprise import (
    AMOUNT,
    Intervals,
    by_surprise,
    from_intervals,
    intervals,
    label_numbers,
)

__all__ = [
    "AMOUNT",
    "NO_ROW",
    "Intervals",
    "Neighbours",
    "Points",
    "best_scores",
    "by_euclid",
    "by_gower",
    "by_hamming",
    "by_surprise",
    "contributions",
    "from_intervals",
    "intervals",
    "label_numbers",
    "most_similar",
    "nearest",
    "surprise_points",
]

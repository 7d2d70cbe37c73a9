"""The exact nearest-record search: encode two tables as `Points` alike, then call `nearest`."""

from gatekeeper.stats.search.distances import by_euclid, by_gower, by_hamming, from_bins
from gatekeeper.stats.search.neighbours import (
    NO_ROW,
    Neighbours,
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
)

__all__ = [
    "AMOUNT",
    "NO_ROW",
    "Intervals",
    "Neighbours",
    "Points",
    "by_euclid",
    "by_gower",
    "by_hamming",
    "by_surprise",
    "contributions",
    "from_bins",
    "from_intervals",
    "intervals",
    "most_similar",
    "nearest",
    "surprise_points",
]

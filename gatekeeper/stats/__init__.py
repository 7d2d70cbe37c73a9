"""Intervals, and columns as numbers. The compiled modules are imported by their own names."""

from gatekeeper.stats.agreement import kappa
from gatekeeper.stats.counting import people_in
from gatekeeper.stats.encoding import commonest, model_matrix, quantile_edges, standardised, terms
from gatekeeper.stats.intervals import Z95, counted_people, wilson

__all__ = [
    "Z95",
    "commonest",
    "counted_people",
    "kappa",
    "model_matrix",
    "people_in",
    "quantile_edges",
    "standardised",
    "terms",
    "wilson",
]

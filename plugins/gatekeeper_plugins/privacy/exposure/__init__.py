"""Distances to real records, and the attacks that regulators ask about."""

from gatekeeper.plugin import Metric

METRICS: list[type[Metric]] = []

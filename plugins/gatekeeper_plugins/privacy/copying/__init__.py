"""Tests that carry the verdict: copies, membership, and the guards on them."""

from gatekeeper.plugin import Metric

METRICS: list[type[Metric]] = []

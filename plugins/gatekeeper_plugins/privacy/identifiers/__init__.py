"""Real identifiers and free text that reappear in a release."""

from gatekeeper.plugin import Metric

METRICS: list[type[Metric]] = []

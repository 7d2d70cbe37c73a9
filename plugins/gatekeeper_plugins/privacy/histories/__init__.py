"""Copies of whole histories, and membership at the level of the person."""

from gatekeeper.plugin import Metric
from gatekeeper_plugins.privacy.histories.copies import HistoryCopies
from gatekeeper_plugins.privacy.histories.membership import HistoryMembership

METRICS: list[type[Metric]] = [HistoryCopies, HistoryMembership]

"""Real people who are copied into a release, and the guards on that search."""

from gatekeeper.plugin import Metric
from gatekeeper_plugins.privacy.copies.copies import Copies
from gatekeeper_plugins.privacy.copies.holdout import Holdout
from gatekeeper_plugins.privacy.copies.values import NewLabels, Replay

METRICS: list[type[Metric]] = [Copies, Holdout, Replay, NewLabels]

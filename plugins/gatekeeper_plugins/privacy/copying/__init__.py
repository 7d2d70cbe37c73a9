"""Tests that carry the verdict: copies, membership, and the guards on them."""

from gatekeeper.plugin import Metric
from gatekeeper_plugins.privacy.copying.copies import Copies
from gatekeeper_plugins.privacy.copying.holdout import Holdout
from gatekeeper_plugins.privacy.copying.membership import Membership
from gatekeeper_plugins.privacy.copying.power import Power
from gatekeeper_plugins.privacy.copying.values import NewLabels, Replay

METRICS: list[type[Metric]] = [Copies, Membership, Power, Holdout, Replay, NewLabels]

"""Membership inference: can an attacker tell who was in the source?"""

from gatekeeper.plugin import Metric
from gatekeeper_plugins.privacy.membership.attack import Membership
from gatekeeper_plugins.privacy.membership.earlier import EarlierReleases
from gatekeeper_plugins.privacy.membership.without_holdout import WithoutHoldout

METRICS: list[type[Metric]] = [Membership, WithoutHoldout, EarlierReleases]

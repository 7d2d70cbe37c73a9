"""Real identifiers and free text that reappear in a release."""

from gatekeeper.plugin import Metric
from gatekeeper_plugins.privacy.identifiers.identifiers import Identifiers
from gatekeeper_plugins.privacy.identifiers.text import FreeText

METRICS: list[type[Metric]] = [Identifiers, FreeText]

"""How faithful a release is to the links and the sequences of its source."""

from gatekeeper.plugin import Metric
from gatekeeper_plugins.fidelity.histories.parents import Parents
from gatekeeper_plugins.fidelity.histories.people import WholePeople
from gatekeeper_plugins.fidelity.histories.persistence import Persistence
from gatekeeper_plugins.fidelity.histories.spans import Spans
from gatekeeper_plugins.fidelity.histories.timing import Timing

METRICS: list[type[Metric]] = [Timing, Spans, Persistence, Parents, WholePeople]

"""Linked tables and whole histories: their metrics, their synthesizer and its model of dates."""

from gatekeeper.plugin import ColumnModel, Metric, Synthesizer, hookimpl
from gatekeeper_plugins.linked.fidelity.parents import Parents
from gatekeeper_plugins.linked.fidelity.people import WholePeople
from gatekeeper_plugins.linked.fidelity.persistence import Persistence
from gatekeeper_plugins.linked.fidelity.timing import Timing
from gatekeeper_plugins.linked.privacy.copies import HistoryCopies
from gatekeeper_plugins.linked.privacy.membership import HistoryMembership
from gatekeeper_plugins.linked.structure import Structure
from gatekeeper_plugins.linked.synthesis.dates import HiddenMarkov
from gatekeeper_plugins.linked.synthesis.synthesizer import Linked


@hookimpl
def gatekeeper_metrics() -> list[type[Metric]]:
    return [HistoryCopies, HistoryMembership, Structure, Timing, Persistence, Parents, WholePeople]


@hookimpl
def gatekeeper_synthesizers() -> list[type[Synthesizer]]:
    return [Linked]


@hookimpl
def gatekeeper_column_models() -> list[type[ColumnModel]]:
    return [HiddenMarkov]

"""The level at which a measure of a whole dataset is judged."""

from gatekeeper.plugin import Measure, Study
from gatekeeper_plugins.privacy.exceedance import DEFAULT_LEVEL


def whole_level(study: Study, measure: Measure) -> float:
    """`Study.levels` shares a rule's level among the tables, but such a measure has all of it."""
    shared = study.levels.get(measure.name)
    return DEFAULT_LEVEL if shared is None else shared * len(study.real.tables)

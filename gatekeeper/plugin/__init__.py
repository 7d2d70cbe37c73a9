"""What a plugin is written with. `gatekeeper.data` and `gatekeeper.stats` are public too."""

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.shared import shared
from gatekeeper.data.table import BLANK, Column, Floats, Ints, Mask, Table
from gatekeeper.model.guarantee import Guarantee
from gatekeeper.model.measurement import (
    Diagnosis,
    Estimate,
    Flagged,
    Lack,
    Measure,
    Measurement,
    Unavailable,
    Unit,
    UnmeasurableError,
)
from gatekeeper.model.study import Study, TableStudy
from gatekeeper.model.verdict import Group
from gatekeeper.plugin.hooks import hookimpl
from gatekeeper.plugin.kinds import (
    ColumnModel,
    DatasetMetric,
    Finding,
    Metric,
    PrivateSynthesizer,
    Protection,
    Synthesizer,
    TableMetric,
)
from gatekeeper.synthesis.protection import protect

__all__ = [
    "BLANK",
    "Column",
    "ColumnModel",
    "Dataset",
    "DatasetMetric",
    "Diagnosis",
    "Estimate",
    "Finding",
    "Flagged",
    "Floats",
    "Group",
    "Guarantee",
    "Ints",
    "Lack",
    "Mask",
    "Measure",
    "Measurement",
    "Metric",
    "PrivateSynthesizer",
    "Protection",
    "Study",
    "Synthesizer",
    "Table",
    "TableMetric",
    "TableStudy",
    "Unavailable",
    "Unit",
    "UnmeasurableError",
    "hookimpl",
    "protect",
    "shared",
]

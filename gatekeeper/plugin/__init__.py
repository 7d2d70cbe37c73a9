"""What a plugin is written with. docs/plugins.md lists the other public modules."""

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.schema import ColumnType, Role
from gatekeeper.data.shared import shared
from gatekeeper.data.table import BLANK, Column, Floats, Ints, Mask, Table, stack, stored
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
from gatekeeper.model.study import Study, TableStudy, seeded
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
from gatekeeper.system.progress import step

__all__ = [
    "BLANK",
    "Column",
    "ColumnModel",
    "ColumnType",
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
    "Role",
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
    "seeded",
    "shared",
    "stack",
    "step",
    "stored",
]

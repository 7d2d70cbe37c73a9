"""For a synthesizer that protects values and keeps constraints itself, as it draws."""

from gatekeeper.data.completion import at_precision, fresh_identifiers, with_derived
from gatekeeper.synthesis.census import FEWEST
from gatekeeper.synthesis.constraints import (
    Requirement,
    RowConstraint,
    breaches,
    constraints_of,
    inputs,
    requirements_of,
)
from gatekeeper.synthesis.labels import pooled, withheld_labels
from gatekeeper.synthesis.protection import is_rare
from gatekeeper.synthesis.repair import enforce
from gatekeeper.synthesis.spans import Span, protect_spans, spans_in

__all__ = [
    "FEWEST",
    "Requirement",
    "RowConstraint",
    "Span",
    "at_precision",
    "breaches",
    "constraints_of",
    "enforce",
    "fresh_identifiers",
    "inputs",
    "is_rare",
    "pooled",
    "protect_spans",
    "requirements_of",
    "spans_in",
    "with_derived",
    "withheld_labels",
]

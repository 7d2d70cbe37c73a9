"""For plugins that read what the schema declares: columns, expressions and analyses."""

from gatekeeper.data.analyses import DeclaredModel, declared_models
from gatekeeper.data.derived import disagrees
from gatekeeper.data.expressions import parse
from gatekeeper.data.formulas import Variable
from gatekeeper.data.operations import Operand
from gatekeeper.data.schema import ColumnSchema

__all__ = [
    "ColumnSchema",
    "DeclaredModel",
    "Operand",
    "Variable",
    "declared_models",
    "disagrees",
    "parse",
]

"""Pass or fail a synthetic table against a policy, and sign a dossier that says why."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gatekeeper.errors import GatekeeperError as GatekeeperError
    from gatekeeper.model.record import Particulars as Particulars
    from gatekeeper.model.verdict import Verdict as Verdict
    from gatekeeper.workflows.check import Checked as Checked
    from gatekeeper.workflows.check import check as check
    from gatekeeper.workflows.synthesize import synthesize as synthesize

# Loaded on first use, so that `gatekeeper --help` does not wait for pandas.
_HOMES = {
    "check": "workflows.check",
    "GatekeeperError": "errors",
    "Particulars": "model.record",
    "Checked": "workflows.check",
    "synthesize": "workflows.synthesize",
    "Verdict": "model.verdict",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'gatekeeper' has no attribute '{name}'")
    return getattr(import_module(f"gatekeeper.{_HOMES[name]}"), name)

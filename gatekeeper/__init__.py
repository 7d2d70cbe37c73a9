"""Pass or fail a synthetic table against a policy, and sign a dossier that says why."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gatekeeper.checking import Checked as Checked
    from gatekeeper.checking import check as check
    from gatekeeper.errors import GatekeeperError as GatekeeperError
    from gatekeeper.record import Particulars as Particulars
    from gatekeeper.synthesis import synthesize as synthesize
    from gatekeeper.verdict import Verdict as Verdict

# Loaded on first use, so that `gatekeeper --help` does not wait for pandas.
_HOMES = {
    "check": "checking",
    "GatekeeperError": "errors",
    "Particulars": "record",
    "Checked": "checking",
    "synthesize": "synthesis",
    "Verdict": "verdict",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'gatekeeper' has no attribute '{name}'")
    return getattr(import_module(f"gatekeeper.{_HOMES[name]}"), name)

"""An audit in two halves, for a vendor who runs the synthesizer elsewhere."""

from pathlib import Path

from gatekeeper.data.io.write import write_dataset
from gatekeeper.errors import InputError
from gatekeeper.trust.ledger.sources import evidence_for, record_split
from gatekeeper.workflows.audit.canaries import Trial


def prepare(trial: Trial, path: Path) -> None:
    write_dataset(trial.training, path)
    record_split(trial.training, trial.holdout)


def require_prepared(trial: Trial) -> None:
    """Scored against other canaries than those that went in, a copy would look like less of one."""
    if not evidence_for(trial.training, trial.holdout).holdout_set_aside:
        raise InputError(
            "--score: the ledger shows no --prepare for this file, seed and schema. "
            "Give the same ones as then."
        )

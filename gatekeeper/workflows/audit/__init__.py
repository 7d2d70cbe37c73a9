"""Test synthesizers themselves, on training data with canaries in it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.io.write import write_dataset
from gatekeeper.data.load import read_like
from gatekeeper.errors import InputError
from gatekeeper.plugin.kinds import PrivateSynthesizer
from gatekeeper.plugin.registry import installed
from gatekeeper.trust.ledger.recording import record_split
from gatekeeper.trust.ledger.sources import evidence_for
from gatekeeper.workflows.audit.canaries import Trial
from gatekeeper.workflows.audit.programs import Program
from gatekeeper.workflows.audit.scoring import Audit
from gatekeeper.workflows.scoreboard import Scoreboard, distinct_names


def method_program(method: str, real: Dataset, claimed_epsilon: float | None) -> Program:
    """A private synthesizer runs at the claimed ε, unless the schema gives it another."""
    catalogue, settings = installed().synthesizers, real.schema.synthesis.get(method, {})
    is_private = issubclass(catalogue.classes.get(method, object), PrivateSynthesizer)
    more = {"epsilon": claimed_epsilon} if is_private and "epsilon" not in settings else {}
    catalogue.build(method, settings | more if claimed_epsilon else settings)
    return Program.of_method(method, *(f"--{key}={value}" for key, value in more.items()))


def prepare_for_vendor(trial: Trial, path: Path) -> None:
    """Write the training data, for a vendor who runs the synthesizer elsewhere."""
    write_dataset(trial.training, path)
    record_split(trial.training, trial.holdout)


def run_audit(
    audit: Audit,
    programs: Sequence[Program],
    returned: Sequence[Path],
    *,
    runs: int,
    schema: Path | None,
    time_limit: float,
) -> Scoreboard:
    """`returned` is what vendors made from the prepared file."""
    trial = audit.trial
    # Scored against other canaries than those that went in, a copy would look like less of one.
    if returned and not evidence_for(trial.training, trial.holdout).holdout_set_aside:
        raise InputError(
            "--score: the ledger shows no --prepare for this file, seed and schema. "
            "Give the same ones as then."
        )
    names = iter(distinct_names([*(path.name for path in returned), *(p.name for p in programs)]))
    rows = [audit.of_release(next(names), read_like(path, trial.training)) for path in returned]
    if programs:
        task = audit.task(schema, time_limit)
        rows += [audit.of_program(replace(p, name=next(names)), task, runs) for p in programs]
    return audit.scoreboard(rows, runs if programs else 1)

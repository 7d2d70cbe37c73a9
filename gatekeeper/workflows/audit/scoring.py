"""Gate what each synthesizer made from the trial's training data, and sum up its runs."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.io.write import write_dataset
from gatekeeper.data.load import read_like
from gatekeeper.errors import InputError
from gatekeeper.model.record import RuleRecord
from gatekeeper.model.study import Evidence
from gatekeeper.model.verdict import Group, Outcome, Verdict
from gatekeeper.policy.model import Policy
from gatekeeper.system.progress import step
from gatekeeper.workers import executor, on_this_machine, run_blocks
from gatekeeper.workflows.audit.canaries import Trial
from gatekeeper.workflows.audit.epsilon import epsilon_bound
from gatekeeper.workflows.audit.guessing import canary_scores, replays
from gatekeeper.workflows.audit.programs import (
    SCHEMA_FILE,
    Output,
    Program,
    Task,
    pack,
    run_program,
    unpack,
)
from gatekeeper.workflows.check import Inputs, judge, study_of
from gatekeeper.workflows.scoreboard import (
    Scoreboard,
    ScoreboardRow,
    entry_of,
    scoreboard,
    scores_of,
    with_axes,
)


@dataclass(frozen=True)
class Audit:
    trial: Trial
    policy: Policy
    seed: int
    claimed_epsilon: float | None = None

    def task(self, schema: Path | None, time_limit: float) -> Task:
        training = self.trial.training
        suffix = ".csv" if len(training.tables) == 1 else ""
        given, wanted = f"training{suffix}", f"synthetic{suffix}"
        with tempfile.TemporaryDirectory(prefix="gatekeeper-audit-") as folder:
            write_dataset(training, Path(folder, given))
            files = {
                **pack(Path(folder), given),
                SCHEMA_FILE: schema.read_bytes() if schema else b"",
            }
        return Task(files, given, wanted, training.root.people, time_limit)

    def of_program(self, program: Program, task: Task, runs: int) -> ScoreboardRow:
        jobs = [(program, self.seed + run) for run in range(runs)]
        # On one machine they take turns, so that each has the cores to itself while it is timed.
        batches = [[job] for job in jobs] if executor.get() is on_this_machine else [jobs]
        entries: list[ScoreboardRow] = []
        for batch in batches:
            for output in run_blocks(f"Running {program.name}", run_program, task, batch):
                entries.append(self._of_output(program.name, output, task, runs))
            if entries[-1].failure:
                break
        return _worst_of(entries)

    def of_release(self, name: str, release: Dataset, runs: int = 1) -> ScoreboardRow:
        """The runs share the policy's false-alarm budget, and the bound's 5%."""
        trial, rate = self.trial, self.policy.false_alarm_rate / runs
        policy = with_axes(self.policy).model_copy(update={"false_alarm_rate": rate})
        # The trial's data is new, so the ledger has nothing to say of it.
        inputs, evidence = Inputs(trial.training, trial.holdout, [release]), Evidence(0, True)
        shown = judge(study_of(inputs, release, self.seed, evidence), policy).disclosed()
        with step("Guessing the canaries"):
            bound = epsilon_bound(canary_scores(trial, release), trial.planted, 0.05 / runs)
        return entry_of(
            name,
            [*shown.rules, *self._against_claim(bound)],
            scores=scores_of(shown, policy),
            epsilon=int(100 * bound) / 100,
            replays=sorted(set(replays(trial.training, release))),
        )

    def scoreboard(self, entries: Sequence[ScoreboardRow], runs: int) -> Scoreboard:
        board = scoreboard("audit", entries, self.policy, self.seed)
        canaries, claim = len(self.trial.canaries), self.claimed_epsilon
        return board.model_copy(
            update={"runs": runs, "canaries": canaries, "claimed_epsilon": claim}
        )

    def _of_output(self, name: str, output: Output, task: Task, runs: int) -> ScoreboardRow:
        failure = output.failure
        if not failure:
            with tempfile.TemporaryDirectory(prefix="gatekeeper-audit-") as folder:
                unpack(output.files, Path(folder))
                try:
                    release = read_like(Path(folder, task.output), self.trial.training)
                except InputError as cause:
                    failure = f"Its output cannot be read: {str(cause).replace(folder, '.')}"
        if failure:
            return ScoreboardRow(name=name, verdict=Verdict.INCONCLUSIVE, failure=failure)
        return self.of_release(name, release, runs).model_copy(update={"seconds": output.seconds})

    def _against_claim(self, bound: float) -> list[RuleRecord]:
        if self.claimed_epsilon is None:
            return []
        broken = bound > self.claimed_epsilon
        finding = (
            "The canaries show that the claim is false"
            if broken
            else "The canaries do not contradict it"
        )
        rule = RuleRecord(
            id="claimed-epsilon",
            group=Group.PRIVACY,
            outcome=Outcome.FAIL if broken else Outcome.PASS,
            title="Claimed ε",
            finding=f"The claim is ε = {self.claimed_epsilon:g}. {finding}.",
        )
        return [rule]


def _worst_of(runs: Sequence[ScoreboardRow]) -> ScoreboardRow:
    """Each rule's worst outcome, the scores of the worst run, and the median time."""
    judged = [run for run in runs if not run.failure]
    failure = next((run.failure for run in runs if run.failure), "")
    if not judged:
        return runs[0]
    rules: dict[str, RuleRecord] = {}
    for rule in (rule for run in judged for rule in run.rules):
        rules[rule.id] = min(rules.get(rule.id, rule), rule, key=lambda r: r.outcome.rank)
    if failure:
        outcome, title = Outcome.INCONCLUSIVE, "Every run finishes"
        rules["runs"] = RuleRecord(
            id="runs", group=Group.PRIVACY, outcome=outcome, title=title, finding=failure
        )
    worst = min(judged, key=lambda run: Outcome(run.verdict).rank)
    return entry_of(
        worst.name,
        list(rules.values()),
        scores=worst.scores,
        seconds=round(median(run.seconds or 0 for run in judged), 2),
        epsilon=max(run.epsilon or 0 for run in judged),
        replays=sorted({kind for run in judged for kind in run.replays}),
    )

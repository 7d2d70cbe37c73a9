"""Gate what each synthesizer made from the trial's training data, and sum up its runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.io.write import write_dataset
from gatekeeper.data.load import read_like
from gatekeeper.errors import InputError
from gatekeeper.model.guarantee import exactly
from gatekeeper.model.record import RuleRecord
from gatekeeper.model.study import Evidence
from gatekeeper.model.verdict import Group, Outcome, Verdict
from gatekeeper.policy.model import Policy
from gatekeeper.system.progress import step
from gatekeeper.workers import executor, on_this_machine, run_blocks
from gatekeeper.workflows.audit.canaries import Trial
from gatekeeper.workflows.audit.epsilon import ERROR_RATE, epsilon_bound, largest_bound
from gatekeeper.workflows.audit.guessing import canary_scores, replays
from gatekeeper.workflows.audit.private_folder import private_folder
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
        with private_folder() as folder:
            write_dataset(training, folder.path / given)
            files = {
                **pack(folder.path, given),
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
            bound = epsilon_bound(canary_scores(trial, release), trial.planted, ERROR_RATE / runs)
        return entry_of(
            name,
            [*shown.rules, *self._against_claim(bound, runs)],
            scores=scores_of(shown, policy),
            epsilon=int(100 * bound) / 100,
            replays=sorted(set(replays(trial.training, release))),
        )

    def scoreboard(self, entries: Sequence[ScoreboardRow], runs: int) -> Scoreboard:
        board = scoreboard("audit", entries, self.policy, self.seed)
        canaries, claim = len(self.trial.canaries), self.claimed_epsilon
        # `verify` reads only what every record has, and must not show a bare pass.
        claims = tuple(
            rule.model_copy(update={"title": f"{rule.title} of {entry.name}"})
            for entry in board.entries
            for rule in entry.rules
            if rule.id == "claimed-epsilon"
        )
        return board.model_copy(
            update={
                "rules": claims,
                "runs": runs,
                "canaries": canaries,
                "claimed_epsilon": claim,
                "largest_epsilon": self._largest(runs),
            }
        )

    def _of_output(self, name: str, output: Output, task: Task, runs: int) -> ScoreboardRow:
        failure = output.failure
        if not failure:
            with private_folder() as folder:
                unpack(output.files, folder.path)
                try:
                    release = read_like(folder.path / task.output, self.trial.training)
                except InputError as cause:
                    failure = (
                        f"Its output cannot be read: {str(cause).replace(str(folder.path), '.')}"
                    )
        if failure:
            return ScoreboardRow(name=name, verdict=Verdict.INCONCLUSIVE, failure=failure)
        return self.of_release(name, release, runs).model_copy(update={"seconds": output.seconds})

    def _largest(self, runs: int) -> float:
        return int(10 * largest_bound(self.trial.planted, ERROR_RATE / runs)) / 10

    def _against_claim(self, bound: float, runs: int) -> list[RuleRecord]:
        """An audit can refute a claim and never confirm one, so this rule never passes."""
        if (claim := self.claimed_epsilon) is None:
            return []
        outcome, finding = Outcome.FAIL, "is refuted: the canaries show that it is false."
        if bound <= claim:
            outcome = Outcome.WARN
            finding = (
                "is not refuted, and not confirmed either. Even a perfect attack could have shown "
                f"no more than ε = {self._largest(runs):g} with these canaries."
            )
        rule = RuleRecord(
            id="claimed-epsilon",
            group=Group.PRIVACY,
            outcome=outcome,
            title="Claimed ε",
            finding=f"The claim of ε = {exactly(claim)} {finding}",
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

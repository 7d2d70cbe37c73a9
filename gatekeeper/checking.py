"""The one way through: read, measure, decide."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from gatekeeper.data.load import SchemaSource, Source, read_study
from gatekeeper.measuring import measure
from gatekeeper.plugin.registry import installed
from gatekeeper.policy.decide import Waiver, decide
from gatekeeper.policy.load import PolicySource, load_policy, metrics_for
from gatekeeper.policy.model import Policy
from gatekeeper.record import Particulars
from gatekeeper.result import Result
from gatekeeper.study import Study


def check(
    real: Source,
    synthetic: Source,
    *,
    holdout: Source | None = None,
    policy: PolicySource = "standard",
    schema: SchemaSource | None = None,
    seed: int = 0,
    target: str | None = None,
    sheet: str | None = None,
    particulars: Particulars | None = None,
) -> Result:
    """Judge a release. Each table is a path or a DataFrame; linked ones, a folder or a dict.

    Nothing is written. Bad input raises a `GatekeeperError`.
    """
    rules = load_policy(policy, installed())
    datasets = read_study(real, synthetic, holdout, schema=schema, sheet=sheet, target=target)
    return judge(Study.of(*datasets, seed), rules, particulars=particulars)


def judge(
    study: Study,
    policy: Policy,
    waivers: Sequence[Waiver] = (),
    particulars: Particulars | None = None,
) -> Result:
    now = datetime.now(UTC).replace(microsecond=0)
    study = replace(study, levels=policy.levels(len(study.real.tables)))
    metrics = metrics_for(policy, installed())
    findings = measure(study, metrics)
    decision = decide(policy, findings.measurements, waivers, now, study.release.unexamined)
    return Result(study, policy, metrics, findings, decision, now, particulars or Particulars())

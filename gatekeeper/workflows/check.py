"""The one way through: read, measure, decide."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from gatekeeper.data.load import SchemaSource, Source, read_study
from gatekeeper.model.record import Particulars
from gatekeeper.model.result import Result
from gatekeeper.model.study import Study
from gatekeeper.plugin.measure import measure
from gatekeeper.plugin.registry import installed
from gatekeeper.policy.decide import Waiver, decide
from gatekeeper.policy.load import PolicySource, load_policy, metrics_for
from gatekeeper.policy.model import Policy
from gatekeeper.system.clock import now
from gatekeeper.system.files import require_new

if TYPE_CHECKING:
    from gatekeeper.report.disclosed import Disclosed


class Checked(Result):
    """A result that can show itself, and write its dossier."""

    def disclosed(self) -> "Disclosed":
        """What `result.json` holds: rounded, and with small counts suppressed."""
        from gatekeeper.report.disclosure import disclose

        return disclose(self)

    def write_dossier(
        self, folder: str | PathLike[str], *, templates: str | PathLike[str] | None = None
    ) -> Path:
        """Sign it with your key, enter it in your ledger, and write it to a new folder."""
        from gatekeeper.trust.ledger.sources import evidence_for
        from gatekeeper.workflows.dossier import prepare_to_sign, write_dossier

        real, release, holdout = self.study.source, self.study.release, self.study.whole_holdout
        require_new(Path(folder), folder=True)
        prepare_to_sign(self.policy.approvals.roles)
        study = replace(self.study, evidence=evidence_for(real, holdout, [release]))
        record = replace(self, study=study).disclosed()
        own = Path(templates) if templates else None
        write_dossier(record, Path(folder), real=real, holdout=holdout, templates=own)
        return Path(folder)

    def _repr_html_(self) -> str:
        from gatekeeper.report.formats.html import notebook_view

        return notebook_view(self.disclosed())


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
) -> Checked:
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
) -> Checked:
    created = now()
    study = replace(study, levels=policy.levels(len(study.real.tables)))
    metrics = metrics_for(policy, installed())
    findings = measure(study, metrics)
    decision = decide(policy, findings.measurements, waivers, created, study.release.unexamined)
    return Checked(
        study, policy, metrics, findings, decision, created, particulars or Particulars()
    )

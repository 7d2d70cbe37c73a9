"""The one way through: read every table, ask the ledger, measure, decide."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.declared import load_schema
from gatekeeper.data.load import SchemaSource, Source, read_all
from gatekeeper.model.record import Particulars
from gatekeeper.model.result import Result
from gatekeeper.model.study import Evidence, Study
from gatekeeper.plugin.measure import measure
from gatekeeper.plugin.registry import installed
from gatekeeper.policy.decide import Waiver, decide
from gatekeeper.policy.load import PolicySource, load_policy, metrics_for
from gatekeeper.policy.model import Policy
from gatekeeper.system.clock import now
from gatekeeper.system.files import require_new
from gatekeeper.system.progress import step
from gatekeeper.trust.approvals.waivers import load_waivers
from gatekeeper.trust.ledger.sources import evidence_for
from gatekeeper.workflows.review import read_answers

if TYPE_CHECKING:
    from gatekeeper.report.disclosed import Disclosed

FilePath = str | PathLike[str]


class Checked(Result):
    """A result that can show itself, and write its dossier."""

    def disclosed(self) -> "Disclosed":
        """What `result.json` holds: rounded, and with small counts suppressed."""
        from gatekeeper.report.disclosure import disclose

        return disclose(self)

    def write_dossier(self, folder: FilePath, *, templates: FilePath | None = None) -> Path:
        """Sign it with your key, enter it in your ledger, and write it to a new folder."""
        from gatekeeper.workflows.dossier import prepare_to_sign

        require_new(Path(folder), folder=True)
        prepare_to_sign(self.policy.approvals.roles)
        self.enter(Path(folder), Path(templates) if templates else None)
        return Path(folder)

    def enter(self, folder: Path | None, templates: Path | None) -> "Disclosed":
        """Enter it in the ledger, with a dossier if there is a folder. Returns what was signed."""
        from gatekeeper.workflows.dossier import enter

        real, holdout = self.study.source, self.study.whole_holdout
        return enter(self.disclosed(), folder, real=real, holdout=holdout, templates=templates)

    def _repr_html_(self) -> str:
        from gatekeeper.report.formats.html import notebook_view

        return notebook_view(self.disclosed())


@dataclass(frozen=True, repr=False)
class Inputs:
    """The real data and the holdout with all their columns, and the releases to judge."""

    source: Dataset
    holdout: Dataset | None
    releases: Sequence[Dataset]


def check(
    real: Source,
    synthetic: Source,
    *,
    holdout: Source | None = None,
    policy: PolicySource | Policy = "standard",
    schema: SchemaSource | None = None,
    seed: int = 0,
    target: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    particulars: Particulars | None = None,
    waivers: Sequence[FilePath] = (),
    reviews: Sequence[FilePath] = (),
) -> Checked:
    """Judge a release. Each table is a path or a DataFrame; linked ones, a folder or a dict.

    The ledger is read, and nothing is written. Bad input raises a `GatekeeperError`.
    """
    rules = load_policy(policy, installed())
    inputs = read_inputs(real, [synthetic], holdout, load_schema(schema, encoding), sheet, target)
    (release,) = inputs.releases
    excused = load_waivers(map(Path, waivers), release.files, rules.record(), now())
    answers = read_answers([*map(Path, reviews)], inputs.source, release)
    evidence = replace(ask_ledger(inputs), reviews=answers)
    return judge(study_of(inputs, release, seed, evidence), rules, excused, particulars)


def read_inputs(
    real: Source,
    releases: Sequence[Source],
    holdout: Source | None,
    schema: SchemaSource | None = None,
    sheet: str | None = None,
    target: str | None = None,
) -> Inputs:
    with step("Reading"):
        source, released, held = read_all(real, releases, holdout, schema, sheet, target)
    return Inputs(source, held, released)


def ask_ledger(inputs: Inputs) -> Evidence:
    return evidence_for(inputs.source, inputs.holdout, inputs.releases)


def study_of(inputs: Inputs, release: Dataset, seed: int, evidence: Evidence) -> Study:
    return replace(Study.of(inputs.source, release, inputs.holdout, seed), evidence=evidence)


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
    stated = particulars or Particulars()
    stated = stated.model_copy(update={"expires": decision.last_day(stated.expires)})
    return Checked(study, policy, metrics, findings, decision, created, stated)

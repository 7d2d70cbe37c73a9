"""The one way through: read every table, ask the ledger, measure, decide."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.declared import load_schema
from gatekeeper.data.io.locations import located
from gatekeeper.data.load import SchemaSource, Source, read_all, read_like
from gatekeeper.model.record import Particulars, ReleaseRecord
from gatekeeper.model.result import Result
from gatekeeper.model.study import Evidence, ReaderAnswers, Study
from gatekeeper.plugin.measure import measure
from gatekeeper.plugin.registry import installed
from gatekeeper.policy.decide import Waiver, decide
from gatekeeper.policy.load import PolicySource, load_policy, metrics_for
from gatekeeper.policy.model import Policy
from gatekeeper.system.clock import now
from gatekeeper.system.files import require_new
from gatekeeper.system.progress import step
from gatekeeper.trust.approvals.waivers import load_waivers
from gatekeeper.trust.ledger.facts import Facts
from gatekeeper.trust.ledger.recognising import recognise_release
from gatekeeper.trust.ledger.sources import evidence_for, guarantee_of
from gatekeeper.workflows.earlier import (
    LocatedReleases,
    earlier_releases,
    holdout_in_earlier_source,
)
from gatekeeper.workflows.review import read_answers

if TYPE_CHECKING:
    from gatekeeper.report.disclosed import Disclosed
    from gatekeeper.report.disclosure.findings import SecondRun

FilePath = str | PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class Checked(Result):
    """A result that can show itself, and write its dossier."""

    place: Path | None = None  # of the release
    earlier: LocatedReleases = field(default_factory=LocatedReleases)
    second_run: "SecondRun | None" = None  # on protected tables, if it has been made

    def against_ledger(self) -> Self:
        """With the release's history and the ledger's objections to it, as they stand now."""
        facts, study = Facts.here(), self.study
        if not facts.ledger.entries:
            return self
        judged = recognise_release(facts, study.release, study.source)
        known = facts.about(judged.id, judged)
        objections = known.objections(replace(self.decision, objections=()).outcomes)
        return replace(
            self,
            study=replace(study, evidence=replace(study.evidence, history=known.history())),
            decision=replace(self.decision, objections=objections),
        )

    def disclosed(self) -> "Disclosed":
        """What `result.json` holds: only what may be shown, with noise and rounding."""
        from gatekeeper.report.disclosure import disclose

        evidence = self.study.evidence
        earlier = (ReleaseRecord(name=e.name, files=(*e.files,)) for e in evidence.earlier_releases)
        from_ledger = {
            "history": evidence.history,
            "objections": self.decision.objections,
            "alongside": tuple(earlier),
            "missing_releases": evidence.missing_releases,
            "guarantee": evidence.guarantee,
            "privacy_spent": evidence.privacy_spent,
        }
        return disclose(self, self.second_run).model_copy(update=from_ledger)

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

        return enter(
            self.against_ledger().disclosed(),  # the ledger may have learned something meanwhile
            folder,
            real=self.study.source,
            holdout=self.study.whole_holdout,
            compared=[self.study.release],
            templates=templates,
            details={"place": self.place and str(self.place), "alongside": self.earlier.ids},
        )

    def _repr_html_(self) -> str:
        from gatekeeper.report.formats.templating import notebook_view

        return notebook_view(self.disclosed())


@dataclass(frozen=True, repr=False)
class Inputs:
    """The real data and the holdout with all their columns, and the releases to judge."""

    source: Dataset
    holdout: Dataset | None
    releases: Sequence[Dataset]
    sheet: str | None = None

    def read_earlier(self, release: Source) -> Dataset:
        return read_like(release, self.source, self.sheet, "An earlier release")


@dataclass(frozen=True, repr=False)
class Submission:
    """One release, and what the custodian gave with it."""

    release: Dataset
    place: Path | None = None
    waivers: Sequence[Waiver] = ()
    reviews: tuple[ReaderAnswers, ...] = ()
    alongside: Sequence[Dataset] = ()
    particulars: Particulars | None = None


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
    alongside: list[Source] | tuple[Source, ...] | Source = (),
    all_measurements: bool = True,
) -> Checked:
    """Judge a release. Each table is a path or a DataFrame; linked ones, a folder or a dict.

    `alongside` lists earlier releases of the same people, to be attacked together with this one.
    Without `all_measurements`, the same dossier comes sooner, but `measurements` may lack those
    that no rule reads.
    The ledger is read, and nothing is written. Bad input raises a `GatekeeperError`.
    """
    rules = load_policy(policy, installed())
    inputs = read_inputs(real, [synthetic], holdout, load_schema(schema, encoding), sheet, target)
    (release,) = inputs.releases
    excused = load_waivers(map(Path, waivers), release.files, rules.record(), now())
    answers = read_answers([*map(Path, reviews)], inputs.source, release)
    listed = alongside if isinstance(alongside, list | tuple) else [alongside]
    given = [inputs.read_earlier(each) for each in listed]
    submission = Submission(release, _place_of(synthetic), excused, answers, given, particulars)
    return check_release(inputs, submission, rules, seed, all_measurements=all_measurements)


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
    return Inputs(source, held, released, sheet)


def check_release(
    inputs: Inputs, given: Submission, policy: Policy, seed: int, *, all_measurements: bool = False
) -> Checked:
    """Judge one of the releases, with all that the ledger knows."""
    facts, source, release = Facts.here(), inputs.source, given.release
    earlier = earlier_releases(
        facts, source, release, given.alongside, inputs.read_earlier, given.place
    )
    evidence = replace(
        evidence_for(source, inputs.holdout, inputs.releases),
        reviews=given.reviews,
        earlier_releases=earlier.found,
        missing_releases=len(earlier.missing),
        holdout_in_earlier_source=holdout_in_earlier_source(facts, earlier, source, inputs.holdout),
        guarantee=guarantee_of(facts, source, release),
    )
    study = study_of(inputs, release, seed, evidence)
    checked = judge(
        study, policy, given.waivers, given.particulars, all_measurements=all_measurements
    )
    return replace(checked, place=given.place, earlier=earlier).against_ledger()


def _place_of(release: Source) -> Path | None:
    """A database's address may hold a password, so only a path is kept."""
    place = located(release) if isinstance(release, str | PathLike) else None
    path = place.resolve() if isinstance(place, Path) else None
    return path if str(path).isprintable() else None  # an entry cannot hold undecodable bytes


def study_of(inputs: Inputs, release: Dataset, seed: int, evidence: Evidence) -> Study:
    return replace(Study.of(inputs.source, release, inputs.holdout, seed), evidence=evidence)


def judge(
    study: Study,
    policy: Policy,
    waivers: Sequence[Waiver] = (),
    particulars: Particulars | None = None,
    *,
    all_measurements: bool = False,
) -> Checked:
    created = now()
    study = replace(study, levels=policy.levels(len(study.real.tables)))
    metrics = metrics_for(policy, installed())
    if all_measurements:
        findings, second = measure(study, metrics), None
    else:
        from gatekeeper.report.disclosure.findings import measure_to_show

        findings, second = measure_to_show(study, metrics, policy)
    decision = decide(policy, findings.measurements, waivers, created, study.release.unexamined)
    stated = particulars or Particulars()
    stated = stated.model_copy(update={"expires": decision.last_day(stated.expires)})
    return Checked(study, policy, metrics, findings, decision, created, stated, second_run=second)

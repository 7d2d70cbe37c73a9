"""The assessor's annex: what regulators ask, beside the evidence that this dossier holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

from gatekeeper.errors import InputError, near_miss
from gatekeeper.model.verdict import Outcome
from gatekeeper.report import wording
from gatekeeper.report.disclosed import Disclosed
from gatekeeper.report.overview import Overview, gravest
from gatekeeper.system.resources import TEMPLATES
from gatekeeper.system.validation import read_toml, validated

NAME = "annex.toml"

Fact = Literal[
    "source", "purpose", "recipient", "setting", "controls", "legal_basis", "expires",
    "signer", "approvers", "earlier_releases", "guarantee",
]  # fmt: skip
STATED = {
    "source": "Source",
    "purpose": "Purpose",
    "recipient": "Recipient",
    "setting": "Setting",
    "controls": "Recipient’s controls",
    "legal_basis": "Legal basis",
    "expires": "Date for review",
}


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Requirement(_Entry):
    asks: str
    measures: tuple[str, ...] = ()  # each is given with the outcome of the rules on it
    facts: tuple[Fact, ...] = ()
    evidence: str = ""  # what every dossier holds
    people: str = ""  # what no dossier can hold

    @model_validator(mode="after")
    def _is_answered(self) -> Self:
        if not (self.measures or self.facts or self.evidence or self.people):
            raise ValueError("give `measures`, `facts`, `evidence` or `people`")
        return self


class Guidance(_Entry):
    title: str = ""
    show: bool = True
    requirements: tuple[Requirement, ...] = ()


class AnnexFile(_Entry):
    format: Literal[1] = 1
    texts: dict[str, Guidance] = {}


def guidance_in(folders: Sequence[Path]) -> list[Guidance]:
    """From the last folder to the first. Requirements under a known key are added to its own."""
    texts: dict[str, Guidance] = {}
    for path in filter(Path.is_file, (folder / NAME for folder in reversed(folders))):
        for key, text in validated(AnnexFile, read_toml(path), str(path)).texts.items():
            if path.parent != TEMPLATES:
                _require_measures(text, path)
            known = texts.get(key, Guidance(title=key))
            requirements = (*known.requirements, *text.requirements)
            title = text.title or known.title
            texts[key] = Guidance(title=title, show=text.show, requirements=requirements)
    return [text for text in texts.values() if text.show and text.requirements]


def _require_measures(text: Guidance, path: Path) -> None:
    """A misspelt one would read "Not tested"."""
    from gatekeeper.plugin.registry import installed  # it loads every plugin

    known = installed().measures
    for name in (name for each in text.requirements for name in each.measures):
        if name not in known:
            raise InputError(f"{path}: '{name}' is no measure. {near_miss(name, known)}")


@dataclass(frozen=True)
class Annex:
    record: Disclosed
    texts: Sequence[Guidance]

    @property
    def stated(self) -> list[tuple[str, str]]:
        """What the custodian recorded, of all that the annex refers to."""
        values = ((title, getattr(self.record.particulars, name)) for name, title in STATED.items())
        return [(t, v if isinstance(v, str) else wording.day(v)) for t, v in values if v]

    def evidence(self, requirement: Requirement) -> str:
        stated = (STATED[f].lower() for f in requirement.facts if f in STATED and self._fact(f))
        above = wording.listed([*stated])
        sentences = (
            *self._measured(requirement.measures),
            *(self._fact(fact) for fact in requirement.facts if fact not in STATED),
            above and f"The custodian’s statement gives the {above}.",
            requirement.evidence,
        )
        return " ".join(filter(None, sentences))

    def wanted(self, requirement: Requirement) -> str:
        """What is for people to supply."""
        facts = (STATED[f].lower() for f in requirement.facts if f in STATED and not self._fact(f))
        unstated = wording.listed([*facts])
        return "; ".join(filter(None, (unstated and f"the {unstated}", requirement.people)))

    def _measured(self, names: Sequence[str]) -> Iterator[str]:
        """Those with nothing to measure in this data are passed over, unless that is all."""
        judged, found = Overview(self.record).rules, []
        for name in filter(self.record.definitions.__contains__, names):
            title, rules = (
                self.record.definitions[name].title,
                [r for r in judged if r.measure == name],
            )
            if rules:
                found.append(f"{title}: {wording.OUTCOMES[gravest(rules)].lower()}.")
            elif (shown := self.record.measurements.get(name)) and not shown.unavailable:
                found.append(f"{title}: measured, with no rule.")
        yield from found or [f"{wording.OUTCOMES[Outcome.NOT_APPLICABLE]}."] * bool(names)

    def _fact(self, name: Fact) -> str:
        record, history = self.record, Overview(self.record).history
        if name in STATED:
            return str(getattr(record.particulars, name) or "")
        if name == "signer":
            return f"Checked by {record.custody.signer}." if record.custody else ""
        if name == "approvers":
            roles = wording.listed(record.roles, most=12)
            return f"The policy asks for approval by {roles or 'no one'}."
        if name == "guarantee":
            return history.guarantee or "The ledger knows of no such guarantee for this release."
        return history.earlier_releases or "No earlier release of these people was known."

"""Measure a dossier's release again, under its policy, schema and seed, and compare."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain
from pathlib import Path

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.io.locations import Location
from gatekeeper.data.schema import Schema
from gatekeeper.errors import InputError, UntrustedError
from gatekeeper.model.study import Evidence
from gatekeeper.model.verdict import Outcome
from gatekeeper.plugin.registry import installed
from gatekeeper.policy.decide import Waiver
from gatekeeper.policy.model import Policy
from gatekeeper.report.disclosure import Disclosed, differences
from gatekeeper.report.disclosure.agreement import ROWS
from gatekeeper.trust.ledger.digests import keyed_digests
from gatekeeper.trust.ledger.facts import Facts
from gatekeeper.trust.ledger.releases import release_id
from gatekeeper.trust.storage import parse
from gatekeeper.trust.verifying import Verified
from gatekeeper.workflows.check import Inputs, judge, read_inputs, study_of
from gatekeeper.workflows.earlier import places_of, readable
from gatekeeper.workflows.review import read_answers

Given = tuple[Location | None, Dataset | None]


@dataclass(frozen=True)
class Rerun:
    agrees: bool  # if not, the methods have changed, and so nothing is shown either way
    summary: str


def measure_again(
    verified: Verified,
    real: Location,
    release: Location,
    holdout: Location | None,
    sheet: str | None,
    reviews: Sequence[Path],
    alongside: Sequence[Location] = (),
) -> Rerun:
    """Raises `UntrustedError` if the same methods give another result. Nothing is written."""
    signed = _signed_result(verified, holdout)
    schema = Schema.model_validate(signed.resolved_schema)
    inputs = read_inputs(real, [release], holdout, schema, sheet)
    (released,) = inputs.releases
    _require_same_data(verified, (real, inputs.source), (holdout, inputs.holdout))
    # What the ledger knew at the time cannot be measured, so the dossier's word is taken for it.
    past = signed.evidence
    answers = read_answers(reviews, inputs.source, released)
    evidence = Evidence(
        past.earlier_attempts,
        past.holdout_set_aside,
        answers,
        _earlier_releases(signed, Facts(verified.ledger), inputs, alongside, release),
        signed.missing_releases,
        past.holdout_in_earlier_source,
        guarantee=signed.guarantee,
        privacy_spent=signed.privacy_spent,
    )
    study = study_of(inputs, released, signed.seed, evidence)
    waived = [rule.id for rule in signed.rules if rule.outcome is Outcome.WAIVED]
    waivers = [Waiver(rule, "", date.max, "") for rule in waived]
    judged = judge(study, _policy(signed), waivers, all_measurements=signed.protection is None)
    judged = replace(judged, decision=replace(judged.decision, objections=signed.objections))
    again = judged.disclosed()
    _require_measured(signed, again)
    return _compared(signed, again, differences(signed, again, judged))


def _signed_result(verified: Verified, holdout: Location | None) -> Disclosed:
    custody, document = verified.check.custody, verified.document
    if custody and bool(custody.holdout_digest) != bool(holdout):
        used = "a holdout. Give it with --holdout" if holdout is None else "no holdout. Give none"
        raise InputError(f"{document.path}: the check used {used}.")
    return parse(Disclosed, document.attachment, document.path)


def _earlier_releases(
    signed: Disclosed, facts: Facts, inputs: Inputs, given: Sequence[Location], near: Location
) -> tuple[Dataset, ...]:
    """The very files that the check attacked, in its order."""
    at_hand, found = [*map(inputs.read_earlier, given)], []
    for earlier in signed.alongside:
        wanted = release_id(earlier.files) or ""
        candidates = chain(at_hand, readable(places_of(facts, wanted, near), inputs.read_earlier))
        if not (same := next((c for c in candidates if release_id(c.files) == wanted), None)):
            raise InputError(
                f"The check also attacked the earlier release '{earlier.name}' [{wanted[:16]}]. "
                "Give it with --alongside."
            )
        found.append(same)
    return tuple(found)


def _policy(signed: Disclosed) -> Policy:
    policy, known = Policy.model_validate(signed.policy.resolved), installed().measures
    if lacking := next((name for name in signed.measurements if name not in known), None):
        raise InputError(f"No installed plugin measures '{lacking}'. Install the plugin that did.")
    return policy


def _require_same_data(verified: Verified, real: Given, holdout: Given) -> None:
    """Only the home that ran the check holds the key to its digests."""
    signature, ledger = verified.document.custodian.digest, verified.ledger
    entry = next((entry for entry in ledger.entries if entry.signature == signature), None)
    if entry is None:
        return
    parts = {"real data": (real, entry.source), "holdout": (holdout, entry.holdout)}
    for what, ((path, dataset), known) in parts.items():
        if known and set(known).isdisjoint(keyed_digests(Facts(ledger).secret, dataset)):
            raise UntrustedError(f"{path}: is not the {what} that the dossier was made from.")


def _require_measured(signed: Disclosed, again: Disclosed) -> None:
    """A forgotten --review or a missing library is no sign that the dossier is false."""
    for name, now in again.measurements.items():
        if now.unavailable and (then := signed.measurements.get(name)) and not then.unavailable:
            raise InputError(
                f"'{name}' cannot be measured again: {now.unavailable} "
                "Give all that the check was given."
            )


def _compared(signed: Disclosed, again: Disclosed, differing: Sequence[str]) -> Rerun:
    if not differing:
        count = len(signed.measurements)
        return Rerun(True, f"Measured again: all {count} measurements are as the dossier says.")
    changed = {
        name: f"{name} {version}, now {again.versions.get(name, 'absent')}"
        for name, version in signed.versions.items()
        if again.versions.get(name) != version
    }
    hint = f" The dossier was made with {'; '.join(changed.values())}." if changed else ""
    found = f"Measured again, these differ: {', '.join(differing)}.{hint}"
    # The first dossiers are known by their exact figures, whatever version they name.
    is_first = signed.protection is None
    has_new_methods = is_first or not changed.keys().isdisjoint(installed().versions)
    if not has_new_methods or (is_first and ROWS in differing):
        raise UntrustedError(found)
    return Rerun(
        False,
        f"INCONCLUSIVE RERUN. {found}"
        " The methods have changed since it was signed, so this neither confirms the "
        f"dossier nor shows it to be false. Today's verdict under its policy is '{again.verdict}'. "
        "To confirm its figures, rerun it with the Gatekeeper that made it.",
    )

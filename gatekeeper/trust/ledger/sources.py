"""What the ledger knows of a source: its splits, the releases tried, and what left before."""

from collections.abc import Iterable
from dataclasses import replace

from gatekeeper.data.dataset import Dataset
from gatekeeper.model.guarantee import Guarantee, PrivacySpent
from gatekeeper.model.study import Evidence
from gatekeeper.trust.ledger.digests import keyed_digests
from gatekeeper.trust.ledger.entries import JUDGING, Entry, Kind
from gatekeeper.trust.ledger.facts import Facts
from gatekeeper.trust.ledger.recognising import identify, sources_like
from gatekeeper.trust.ledger.releases import release_id


def evidence_for(
    real: Dataset, holdout: Dataset | None, releases: Iterable[Dataset] = ()
) -> Evidence:
    """For each of the `releases`, the others count as attempts. A second run counts the same."""
    facts, judged = Facts.here(), list(releases)
    evidence = Evidence(0, None if holdout is None else False)
    if not facts.ledger.entries and len(judged) < 2:
        return evidence
    source, held = (set(keyed_digests(facts.secret, each)) for each in (real, holdout))
    entries = [entry for entry in facts.ledger.entries if source.intersection(entry.source)]
    set_aside = any(entry.kind is Kind.SPLIT and held & set(entry.holdout) for entry in entries)
    return replace(
        evidence,
        earlier_attempts=_other_releases(facts, entries, judged),
        holdout_set_aside=None if holdout is None else set_aside,
        privacy_spent=_spent(entries_on_these_people(facts, real, Kind.SYNTHESIS)),
    )


def guarantee_of(facts: Facts, source: Dataset, release: Dataset) -> Guarantee | None:
    """Of these very bytes, if they were made here from these people."""
    runs = entries_on_these_people(facts, source, Kind.SYNTHESIS)
    return next((r.guarantee for r in runs if release_id(release.files) in r.releases), None)


def entries_on_these_people(facts: Facts, source: Dataset, kind: Kind) -> list[Entry]:
    """The entries of a kind whose source may share people with this one."""
    if all(entry.kind is not kind for entry in facts.ledger.entries):
        return []
    return facts.on_people(kind, keyed_digests(facts.secret, source), sources_like(facts, source))


def _other_releases(facts: Facts, entries: Iterable[Entry], judged: list[Dataset]) -> int:
    """A release that was only saved again is no new attempt."""
    fresh = {identify(facts, each): keyed_digests(facts.secret, each)[0] for each in judged}
    content = {each.id: each.digest for each in facts.judged} | fresh
    tried = [release for entry in entries if entry.kind in JUDGING for release in entry.releases]
    return len({content.get(release, release) for release in (*tried, *fresh)}) - bool(fresh)


def _spent(runs: Iterable[Entry]) -> PrivacySpent | None:
    spent = [run.guarantee for run in runs if run.guarantee]
    return PrivacySpent.over(spent) if spent else None

"""Enter an event together with the sketches of the tables that it is about."""

from collections.abc import Callable, Sequence

from gatekeeper.data.dataset import Dataset
from gatekeeper.model.guarantee import Guarantee
from gatekeeper.model.record import FileDigest, Record
from gatekeeper.model.verdict import Group, Outcome
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.signing_key import signing_key
from gatekeeper.trust.ledger.chain import append
from gatekeeper.trust.ledger.digests import keyed_digests
from gatekeeper.trust.ledger.entries import Event, JudgedRelease, Kind, event_about
from gatekeeper.trust.ledger.facts import Facts
from gatekeeper.trust.ledger.recognising import recognise_real, recognise_release, sources_like
from gatekeeper.trust.ledger.releases import release_id
from gatekeeper.trust.ledger.sketches import sketch_of


def record_split(train: Dataset, holdout: Dataset) -> None:
    _prepared(Event(kind=Kind.SPLIT), train, holdout)()


def record_private_release(
    source: Dataset, release_files: Sequence[FileDigest], guarantee: Guarantee
) -> None:
    """Call before the release appears, so that no ε is spent without an entry."""
    releases = tuple(filter(None, [release_id(release_files)]))
    _prepared(Event(kind=Kind.SYNTHESIS, releases=releases, guarantee=guarantee), source, None)()


def prepare_judgement(
    record: Record,
    source: Dataset,
    holdout: Dataset | None,
    releases: Sequence[Dataset],
    **details: object,
) -> Callable[..., None]:
    """Of a check, a comparison or an audit. Nothing is entered until the answer is called.

    `details`, and the keywords of that call, are more fields of the entry.
    """
    event = event_about(record, Kind(record.kind))
    ids = dict.fromkeys([*event.releases, *filter(None, (release_id(r.files) for r in releases))])
    event = event.model_copy(update={"releases": tuple(ids), **details})
    return _prepared(event, source, holdout, releases, record)


def _prepared(
    event: Event,
    source: Dataset,
    holdout: Dataset | None,
    releases: Sequence[Dataset] = (),
    record: Record | None = None,
) -> Callable[..., None]:
    home = Home.current()
    key = signing_key(home)

    def described(**details: object) -> tuple[Event, list[bytes]]:
        facts = Facts.here()
        judged = tuple(_judged(facts, each, source, record) for each in releases if record)
        fields: dict[str, object] = {"judged": judged, **details}
        real = [] if _is_swapped(facts, judged) else [source, *filter(None, [holdout])]
        if real and sketch_of(source, facts.secret).sha256 not in facts.sources:
            fields["same_people"] = tuple(sorted(sources_like(facts, source)))
        fields["real"] = tuple(recognise_real(facts, each) for each in real)
        fields["source"] = keyed_digests(facts.secret, source)
        fields["holdout"] = keyed_digests(facts.secret, holdout)
        sketches = [sketch_of(each, facts.secret) for each in real]
        sketches += [sketch_of(each, facts.secret, source) for each in releases]
        return event.model_copy(update=fields), [part for s in sketches for part in s.parts]

    def add_entry(**details: object) -> None:
        with home.locked():
            append(home, key, *described(**details))

    described()  # does the long work before the lock, under which only newer entries are compared
    return add_entry


def _judged(facts: Facts, release: Dataset, source: Dataset, record: Record) -> JudgedRelease:
    failed = tuple(
        rule.id
        for rule in record.rules_on(release.files)
        if rule.group is Group.PRIVACY and rule.outcome is Outcome.FAIL
        if rule.id in record.policy.rules  # an objection is no new failure
        # A guarantee is of the bytes, and each check reads it afresh. The rows are not at fault.
        if not record.policy.rules[rule.id]["measure"].startswith("guarantee.")
    )
    waivable = (record.policy.rules[rule].get("waivable") is True for rule in failed)
    return recognise_release(facts, release, source).model_copy(
        update={
            "id": release_id(release.files),
            "sketch": sketch_of(release, facts.secret, source).sha256,
            "failed": failed,
            "waivable": bool(failed) and all(waivable),
        }
    )


def _is_swapped(facts: Facts, judged: Sequence[JudgedRelease]) -> bool:
    """Where the release is what `split` wrote for training, the "source" is the synthetic file."""
    trained_on = {d for e in facts.ledger.entries if e.kind is Kind.SPLIT for d in e.source}
    return len(judged) == 1 and bool(trained_on & facts.about(judged[0].id, judged[0]).digests)

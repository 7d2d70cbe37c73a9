"""Compare the tables in hand with all that the ledger has sketched."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from gatekeeper.data.dataset import Dataset
from gatekeeper.trust.ledger import overlap
from gatekeeper.trust.ledger.digests import file_id, keyed_digests
from gatekeeper.trust.ledger.entries import Entry, JudgedRelease, RealData
from gatekeeper.trust.ledger.facts import Facts
from gatekeeper.trust.ledger.releases import release_id
from gatekeeper.trust.ledger.row_hashes import hashed
from gatekeeper.trust.ledger.sketches import read_sketch, sketch_of

Answer = TypeVar("Answer")


def identify(facts: Facts, release: Dataset) -> str:
    """Its `release_id`. A DataFrame goes by its content, unless the ledger needs its bytes."""
    known = file_id(release) or (facts.has_bare_ids and release_id(release.files))
    return known or keyed_digests(facts.secret, release)[0]


def recognise_release(facts: Facts, release: Dataset, source: Dataset) -> JudgedRelease:
    real = (data.sketch for _, data in facts.real)
    holds = _compared(facts, overlap.holds_real_rows, real, release, source)
    earlier = (each.sketch for each in facts.judged)
    likeness = _compared(facts, overlap.likeness, earlier, release, source)

    def having(degree: overlap.Likeness) -> tuple[str, ...]:
        return tuple(
            {each.id: None for each in facts.judged if likeness.get(each.sketch) is degree}
        )

    return JudgedRelease(
        id=identify(facts, release),
        digest=keyed_digests(facts.secret, release)[0],
        same_as=having(overlap.Likeness.SAME),
        similar_to=having(overlap.Likeness.SIMILAR),
        holds=tuple(sketch for sketch, is_held in holds.items() if sketch and is_held),
    )


def recognise_real(facts: Facts, real: Dataset) -> RealData:
    digests, sketch = keyed_digests(facts.secret, real), sketch_of(real, facts.secret).sha256
    if any(data.sketch == sketch for _, data in facts.real):  # it has met every release
        return RealData(digests=digests, sketch=sketch)
    found = _compared(facts, overlap.was_released, (each.sketch for each in facts.judged), real)
    found_in = {each.id: None for each in facts.judged if found.get(each.sketch)}
    return RealData(digests=digests, sketch=sketch, found_in=tuple(found_in))


def sources_like(facts: Facts, source: Dataset) -> set[int]:
    """The sources that may share people with this one, each by the entry that first named it."""
    if (sketch := sketch_of(source, facts.secret).sha256) in facts.sources:
        return facts.sources_like(facts.sources[sketch])
    shares = _compared(facts, overlap.may_share_people, facts.sources, source)
    return {number for sketch, number in facts.sources.items() if shares[sketch]}


def had_holdout(facts: Facts, check: Entry, holdout: Dataset, source: Dataset) -> bool:
    """Whether the source of an earlier check held many of this holdout's people.

    Format 1 has no sketch to ask, and its splits moved people from side to side.
    """
    if set(check.holdout).intersection(keyed_digests(facts.secret, holdout)):
        return False
    if not (sketch := check.real[0].sketch if check.real else None):
        return True
    return _compared(facts, overlap.holds_holdout, [sketch], holdout, source)[sketch]


def _compared(
    facts: Facts, test: Callable[..., Answer], sketches: Iterable[str | None], *datasets: Dataset
) -> dict[str | None, Answer]:
    """Answers are kept with the dataset, since a check asks again just before it is entered."""
    answers = datasets[0].memo.setdefault((test, facts.secret, *datasets[1:]), {})
    wanted = dict.fromkeys(filter(None, sketches))
    if new := [sketch for sketch in wanted if sketch not in answers]:
        tables = [hashed(dataset, facts.secret) for dataset in datasets]
        with facts.ledger.sketches() as read:
            answers |= {sketch: test(read_sketch(sketch, read), *tables, read) for sketch in new}
    return {sketch: answers[sketch] for sketch in wanted}

"""Find the releases of the same people that have already left, to attack a new one with them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.io.detect import table_name
from gatekeeper.data.io.locations import Location
from gatekeeper.errors import InputError
from gatekeeper.trust.ledger.digests import keyed_digests
from gatekeeper.trust.ledger.entries import Entry, JudgedRelease, Kind
from gatekeeper.trust.ledger.facts import Facts
from gatekeeper.trust.ledger.recognising import had_holdout, identify
from gatekeeper.trust.ledger.sources import entries_on_these_people

Reader = Callable[[Path], Dataset]


@dataclass(frozen=True, repr=False)
class LocatedReleases:
    found: tuple[Dataset, ...] = ()
    missing: tuple[Entry, ...] = ()  # the entry of each one's certificate
    ids: tuple[str, ...] = ()  # of both


def earlier_releases(
    facts: Facts,
    source: Dataset,
    release: Dataset,
    given: Sequence[Dataset],
    read: Reader,
    near: Path | None,
) -> LocatedReleases:
    """Those `given`, and each certified one, once. A withdrawn one has left all the same."""
    certificates = entries_on_these_people(facts, source, Kind.CERTIFICATE)
    if not (certificates or given):
        return LocatedReleases()
    found, missing, seen = [], [], _ids(facts, release)
    for dataset in given:
        if seen.isdisjoint(ids := _ids(facts, dataset)):
            found.append(dataset)
            seen |= ids
    for certificate in certificates:
        if (wanted := certificate.releases[0]) in seen:
            continue
        seen |= facts.about(wanted).identical
        candidates = readable(places_of(facts, wanted, near), read)
        if located := next((each for each in candidates if wanted in _ids(facts, each)), None):
            found.append(located)
        else:
            missing.append(certificate)
    ids = {release for each in found for release in _ids(facts, each)}
    ids.update(certificate.releases[0] for certificate in missing)
    known = {release for entry in facts.ledger.entries for release in entry.releases}
    return LocatedReleases(tuple(found), tuple(missing), tuple(sorted(ids & known)))


def holdout_in_earlier_source(
    facts: Facts, earlier: LocatedReleases, source: Dataset, holdout: Dataset | None
) -> bool:
    """Whether a certified one of them was made from people who are now in the holdout."""
    entries = facts.ledger.entries
    certified = {entry.dossier for entry in entries if entry.kind is Kind.CERTIFICATE}
    return holdout is not None and any(
        had_holdout(facts, entry, holdout, source)
        for entry in entries
        if entry.kind is Kind.CHECK and entry.dossier in certified
        if entry.releases[0] in earlier.ids
    )


def places_of(facts: Facts, release: str, near: Location | None) -> list[Path]:
    """Where it was checked, newest first. Format 1 kept only its name, which is sought `near`."""
    identical = facts.about(release).identical
    checks = [
        entry
        for entry in reversed(facts.ledger.entries)
        if entry.kind is Kind.CHECK and identical.intersection(entry.releases)
    ]
    places = [Path(entry.place) for entry in checks if entry.place]
    if isinstance(near, Path) and not places:
        names = {entry.name for entry in checks}
        with suppress(OSError):
            places = [p for p in sorted(near.parent.iterdir()) if table_name(p.name) in names]
    return list(dict.fromkeys(places))


def readable(places: Sequence[Path], read: Reader) -> Iterator[Dataset]:
    for place in places:
        with suppress(InputError):
            yield read(place)


def _ids(facts: Facts, dataset: Dataset) -> set[str]:
    """Its own id, its content's digest, and the id of each file with exactly its rows."""
    own, digest = identify(facts, dataset), keyed_digests(facts.secret, dataset)[0]
    return {digest, *facts.about(own, JudgedRelease(id=own, digest=digest)).identical}

"""What the entries add up to, once corrections are applied. It reads no table and no sketch.

Whichever of two entries comes later says how its rows compare with the other's. So the answers
here are the same whether the ledger learned a thing before a release was checked, or after.
"""

import hmac
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from gatekeeper.errors import InputError
from gatekeeper.model.record import Objection, PastEvent
from gatekeeper.model.verdict import Outcome, Verdict
from gatekeeper.trust.home import Home
from gatekeeper.trust.ledger import wording
from gatekeeper.trust.ledger.chain import Ledger
from gatekeeper.trust.ledger.entries import Entry, JudgedRelease, Kind, RealData, Slip

SHORTEST_ID = 8


@dataclass(frozen=True)
class Facts:
    ledger: Ledger

    @classmethod
    def here(cls) -> Self:
        return cls(Ledger.open(Home.current()))

    @cached_property
    def secret(self) -> bytes:
        return self.ledger.home.settings().secret.encode()

    @cached_property
    def judged(self) -> list[JudgedRelease]:
        return [release for entry in self.ledger.entries for release in entry.judged]

    @cached_property
    def real(self) -> list[tuple[Entry, RealData]]:
        """Each time that data was entered as real, unless a later correction denies it."""
        found: list[tuple[Entry, RealData]] = []
        for entry in self.ledger.entries:
            if entry.corrects is Slip.REAL_DATA:
                found = [pair for pair in found if set(entry.source).isdisjoint(pair[1].digests)]
            else:
                found += [(entry, data) for data in entry.real_data]
        return found

    @cached_property
    def has_bare_ids(self) -> bool:
        """Whether it knows any release by its bytes alone, as format 1 does."""
        named = {release for entry in self.ledger.entries for release in entry.releases}
        return bool(named - {each.id for each in self.judged})

    @cached_property
    def sources(self) -> dict[str, int]:
        """For the sketch of each source, the entry that first named it."""
        named = (e for e in reversed(self.ledger.entries) if e.real)
        return {sketch: entry.number for entry in named if (sketch := entry.real[0].sketch)}

    def sources_like(self, first: int) -> set[int]:
        """That source and those that may share people with it, each by its first entry."""
        later = (entry.number for entry in self.ledger.entries if first in entry.same_people)
        return {first, *self.ledger.entries[first - 1].same_people, *later}

    def on_people(self, kind: Kind, digests: Collection[str], sources: set[int]) -> list[Entry]:
        """The entries of a kind that stem from one of those `sources`, or from these `digests`."""
        entries = self.ledger.entries
        known = {*digests, *(digest for first in sources for digest in entries[first - 1].source)}
        made = [
            entry
            for entry in entries
            if known.intersection(entry.source) or self._first_entry(entry) in sources
        ]
        numbers, dossiers = {e.number for e in made}, {e.dossier for e in made if e.dossier}
        of_kind = (entry for entry in entries if entry.kind is kind)
        return [e for e in of_kind if e.number in numbers or e.dossier in dossiers]

    def certified_since(self, dossier: str) -> Entry | None:
        """A certificate for the same people that this dossier's check could not know of."""
        entries = self.ledger.entries
        check = next((e for e in entries if e.kind is Kind.CHECK and e.dossier == dossier), None)
        if check is None or (first := self._first_entry(check)) is None:
            return None
        own = self.about(check.releases[0]).identical
        known = {other for release in check.alongside for other in self.about(release).identical}
        for certificate in self.on_people(Kind.CERTIFICATE, check.source, self.sources_like(first)):
            if own.intersection(certificate.releases):
                return None  # it has left, so later releases are the ones that must allow for it
            if known.isdisjoint(certificate.releases):
                return certificate
        return None

    def _first_entry(self, entry: Entry) -> int | None:
        return self.sources.get(entry.real[0].sketch or "") if entry.real else None

    def entry_numbered(self, name: str) -> Entry | None:
        """A number has fewer digits than the shortest start of a `release_id`."""
        is_number = name.isdecimal() and len(name) < SHORTEST_ID
        return self.ledger.entry(int(name)) if is_number else None

    def release_named(self, name: str) -> tuple[str, str | None]:
        """The id and the name of a release, from the start of its id or from an entry's number."""
        entry = self.entry_numbered(name)
        known = {
            release: each.name
            for each in ([entry] if entry else self.ledger.entries)
            for release in each.releases
            if entry or (len(name) >= SHORTEST_ID and release.startswith(name.lower()))
        }
        if len(known) != 1:
            raise InputError(f"The ledger knows no release {name}. See `gatekeeper ledger list`.")
        return known.popitem()

    def about(self, release: str, fresh: JudgedRelease | None = None) -> "ReleaseFacts":
        """By its `release_id`. A check that is not entered yet gives what it found as `fresh`."""
        entered = [each for each in self.judged if each.id == release]
        return ReleaseFacts(self, release, [*entered, fresh] if fresh else entered)


def keyed(secret: bytes, message: bytes) -> str:
    return hmac.digest(secret, message, "sha256").hex()


@dataclass(frozen=True)
class ReleaseFacts:
    facts: Facts
    id: str
    checks: list[JudgedRelease]

    @cached_property
    def digests(self) -> set[str]:
        """As they would stand in the ledger if it had been given as a source."""
        return {keyed(self.facts.secret, self.id.encode()), *(each.digest for each in self.checks)}

    @cached_property
    def identical(self) -> set[str]:
        """It, and the files with exactly its rows."""
        return {self.id, *(each.id for each in self.facts.judged if each.digest in self.digests)}

    @cached_property
    def same(self) -> set[str]:
        """Those, and the files that are a part of it, or of which it is a part."""
        return self.identical | self._linked(lambda release: release.same_as)

    @cached_property
    def similar(self) -> set[str]:
        """Those, and the files with which it shares most rows."""
        return self.same | self._linked(lambda release: release.similar_to)

    @cached_property
    def entries(self) -> list[Entry]:
        return [e for e in self.facts.ledger.entries if not self.similar.isdisjoint(e.releases)]

    def history(self) -> tuple[PastEvent, ...]:
        def past_event(entry: Entry) -> PastEvent:
            alike = (each for each in entry.judged if each.id in self.similar)
            judged = max(
                alike, key=lambda e: (bool(e.failed), e.id in self.identical), default=None
            )
            is_variant = self.identical.isdisjoint([judged.id] if judged else entry.releases)
            return wording.past_event(entry, judged, is_variant)

        return tuple(map(past_event, self.entries))

    def objections(self, outcomes: Mapping[str, Outcome]) -> tuple[Objection, ...]:
        """The first entry of each kind that stands against a check with these rules' outcomes."""
        grounds = {
            wording.known_real: self._real(),
            wording.withdrawn: (e for e in self.entries if e.kind is Kind.WITHDRAWAL),
            wording.rejected: self.rejections(),
            wording.earlier_failure: self.failures(outcomes),
        }
        return tuple(word(e) for word, entries in grounds.items() if (e := next(entries, None)))

    def rejections(self) -> Iterator[Entry]:
        rejections = (entry for entry in self.entries if entry.kind is Kind.REJECTION)
        return (entry for entry in rejections if not self._is_lifted(entry, *entry.releases))

    def failures(self, outcomes: Mapping[str, Outcome]) -> Iterator[Entry]:
        for entry in self.entries:
            failed = (
                e.id for e in entry.judged if e.id in self.similar and self._bars(e, outcomes)
            )
            releases = entry.releases if self._is_open_format_1_failure(entry) else failed
            if not all(self._is_lifted(entry, release) for release in releases):
                yield entry

    def _bars(self, earlier: JudgedRelease, outcomes: Mapping[str, Outcome]) -> bool:
        """A waiver answers a failure. So do changed rows, if they now pass the rule that failed."""
        answers = [Outcome.WAIVED] if earlier.waivable else []
        if earlier.id not in self.same:
            answers += [Outcome.PASS, Outcome.WARN]
        return any(outcomes.get(rule) not in answers for rule in earlier.failed)

    def _linked(self, links: Callable[[JudgedRelease], tuple[str, ...]]) -> set[str]:
        earlier = (other for each in self.checks for other in links(each))
        later = (each.id for each in self.facts.judged if self.identical.intersection(links(each)))
        return {*earlier, *later}

    def _real(self) -> Iterator[Entry]:
        held = {sketch for each in self.checks for sketch in each.holds}
        for entry, data in self.facts.real:
            is_part = data.sketch in held or not self.identical.isdisjoint(data.found_in)
            if is_part or not self.digests.isdisjoint(data.digests):
                yield entry

    def _is_lifted(self, entry: Entry, *releases: str) -> bool:
        """By a correction of the file that it is about, or of this one."""
        named = {*releases, *self.identical}
        later = (e for e in self._corrections if e.number > entry.number)
        return any(not named.isdisjoint(correction.releases) for correction in later)

    @cached_property
    def _corrections(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.corrects is Slip.FAILURE]

    def _is_open_format_1_failure(self, entry: Entry) -> bool:
        """It does not say which rule failed, so it stands unless it was dealt with at the time."""
        if (entry.format, entry.kind, entry.verdict) != (1, Kind.CHECK, Verdict.FAIL):
            return False
        later = (e for e in self.entries if e.number > entry.number and e.format == 1)
        passed = (e.kind is Kind.CHECK and e.verdict is Verdict.PASS for e in later)
        return not any(passed) and not self.same.isdisjoint(entry.releases)

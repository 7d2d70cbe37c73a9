"""Real texts found in a release, and what chance makes of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betainc

from gatekeeper.data.inference.cells.text import places
from gatekeeper.plugin import (
    Diagnosis,
    Estimate,
    Finding,
    Flagged,
    Ints,
    Mask,
    Measure,
    Measurement,
    Study,
)
from gatekeeper_plugins.privacy.identifiers.places import NO_ROW, Place

DEFAULT_LEVEL = 0.001


@dataclass(frozen=True, eq=False, repr=False)
class Sighting:
    """One search of one place in the release for the texts of one real column."""

    real: Place
    release: Place
    real_texts: Ints  # those that were found, paired with
    release_texts: Ints
    p_value: float


def at_least(hits: int, trials: int, chance: float) -> float:
    """The binomial tail."""
    return float(betainc(hits, trials - hits + 1, min(chance, 1.0))) if hits else 1.0


def beyond_repeats(hits: int, repeats: int, real: Place, release: Place) -> float:
    """A p-value for the release repeating `hits` people, where `repeats` real ones match another.

    If no two real people ever match, no match is down to chance.
    """
    if hits and not repeats:
        return 0.0
    size = 2 * max(1.0, len(release.rows) / len(real.rows))
    return at_least(hits, hits + (repeats + 1) // 2, size / (size + 1))


def equal_texts(real: Place, release: Place, sought: Mask, *, may_repeat: bool) -> Sighting:
    """Texts that only one person has, found whole. A `may_repeat` one is judged against chance."""
    found = places(release.texts, real.texts)
    # Without chance repeats, a text that two or three share is a household's, and no placeholder.
    is_personal = sought & (real.holders <= (1 if may_repeat else 3))
    seen = np.flatnonzero(np.append(is_personal, False)[found])
    repeats = 2 * int((sought & (real.holders == 2)).sum()) if may_repeat else 0
    return Sighting(
        real, release, found[seen], seen, beyond_repeats(len(seen), repeats, real, release)
    )


def findings(measure: Measure, study: Study, sightings: Sequence[Sighting]) -> Iterator[Finding]:
    """Counts the people behind the sightings that chance does not explain."""
    judged = _corrected(sightings)
    level = study.levels.get(measure.name, DEFAULT_LEVEL)
    beyond = [sighting for sighting in judged if sighting.p_value < level]
    held_out = list(study.whole_holdout.tables.values()) if study.whole_holdout else []
    people = set()
    for sighting in beyond:
        table, rows = sighting.real.table, sighting.real.first_rows[sighting.real_texts]
        is_held_out = any(table is other for other in held_out)
        people |= {(is_held_out, person) for person in table.person[rows].tolist()}
        yield from _flagged(measure, sighting, is_held_out)
    out_of = len(study.source.persons) + (
        len(study.whole_holdout.persons) if study.whole_holdout else 0
    )
    p_value = min((sighting.p_value for sighting in judged), default=1.0)
    estimate = Estimate(
        len(people), reference=0, p_value=p_value, people=len(people), out_of=out_of
    )
    columns = tuple(dict.fromkeys(s.release.column for s in beyond if s.release.column))
    diagnosis = Diagnosis(measure.breach, columns, measure.advice) if beyond else None
    yield Measurement(measure, estimate, diagnosis=diagnosis)


def _corrected(sightings: Sequence[Sighting]) -> list[Sighting]:
    """Bonferroni's correction, with half of the level kept for each column's search of itself."""

    def is_own(sighting: Sighting) -> bool:
        return sighting.real.column == sighting.release.column

    own = sum(map(is_own, sightings))
    tests = {True: 2 * own, False: 2 * (len(sightings) - own)}
    return [replace(s, p_value=min(1.0, s.p_value * tests[is_own(s)])) for s in sightings]


def _flagged(measure: Measure, sighting: Sighting, is_held_out: bool) -> Iterator[Flagged]:
    real, release = sighting.real, sighting.release
    rows = real.first_rows[sighting.real_texts], release.first_rows[sighting.release_texts]
    if real.table.name == release.table.name and NO_ROW not in rows[1]:
        yield Flagged(
            measure,
            real.table.frame.index[rows[0]].tolist(),
            release.table.frame.index[rows[1]].tolist(),
            "holdout" if is_held_out else "real",
            real.table.name,
        )

"""Real texts found in a release, and the people behind those that chance does not explain."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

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
from gatekeeper.plugin.text import places
from gatekeeper_plugins.privacy.identifiers.chance import beyond_repeats
from gatekeeper_plugins.privacy.identifiers.text_columns import NO_ROW, Content, TextColumn
from gatekeeper_plugins.privacy.levels import whole_level


@dataclass(frozen=True, eq=False, repr=False)
class TextMatch:
    """One search of one column in the release for the texts of one real column."""

    real: TextColumn
    release: TextColumn
    real_texts: Ints  # those that were found, paired with
    release_texts: Ints
    p_value: float


def equal_texts(real: TextColumn, release: TextColumn, sought: Mask, repeats: int) -> TextMatch:
    """The sought texts that are found whole. `repeats` real people match another by chance."""
    found = places(release.texts, real.texts)
    seen = np.flatnonzero(np.append(sought, False)[found])
    return against_repeats(real, release, found[seen], seen, repeats)


def against_repeats(
    real: TextColumn, release: TextColumn, real_texts: Ints, release_texts: Ints, repeats: int
) -> TextMatch:
    size = len(release.rows) / len(real.rows)
    p_value = beyond_repeats(len(pd.unique(real_texts)), repeats, size)
    return TextMatch(real, release, real_texts, release_texts, p_value)


def is_dictionary(real: TextColumn, release: TextColumn) -> bool:
    """Whether this is the source's own list of what a real column may say, such as drugs' names.

    It is if it holds most of the texts that several people have.
    """
    if release.kind is not Content.LOOKUP:
        return False
    common = real.texts.filter(real.holders > 1)
    return bool(len(common) and (places(common, release.texts) >= 0).mean() > 0.5)


def findings(measure: Measure, study: Study, found: Sequence[TextMatch]) -> Iterator[Finding]:
    """Counts the people behind the matches that chance does not explain."""
    judged = _corrected(found)
    level = whole_level(study, measure)
    beyond = [match for match in judged if match.p_value < level]
    held_out = list(study.whole_holdout.tables.values()) if study.whole_holdout else []
    people = set()
    for match in beyond:
        table, rows = match.real.table, match.real.first_rows[match.real_texts]
        is_held_out = any(table is other for other in held_out)
        people |= {(is_held_out, person) for person in table.person[rows].tolist()}
        yield from _flagged(measure, match, is_held_out)
    out_of = len(study.source.persons) + (
        len(study.whole_holdout.persons) if study.whole_holdout else 0
    )
    p_value = min((match.p_value for match in judged), default=1.0)
    estimate = Estimate(
        len(people), reference=0, p_value=p_value, people=len(people), out_of=out_of
    )
    columns = tuple(dict.fromkeys(s.release.name for s in beyond if s.release.name))
    diagnosis = Diagnosis(measure.breach, columns, measure.advice) if beyond else None
    yield Measurement(measure, estimate, diagnosis=diagnosis)


def _corrected(found: Sequence[TextMatch]) -> list[TextMatch]:
    """Bonferroni's correction, with half of the level kept for each column's search of itself."""

    def is_own(match: TextMatch) -> bool:
        return match.real.name == match.release.name

    own = sum(map(is_own, found))
    tests = {True: 2 * own, False: 2 * (len(found) - own)}
    return [replace(s, p_value=min(1.0, s.p_value * tests[is_own(s)])) for s in found]


def _flagged(measure: Measure, match: TextMatch, is_held_out: bool) -> Iterator[Flagged]:
    real, release = match.real, match.release
    rows = real.first_rows[match.real_texts], release.first_rows[match.release_texts]
    if real.table.name == release.table.name and NO_ROW not in rows[1]:
        yield Flagged(
            measure,
            real.table.frame.index[rows[0]].tolist(),
            release.table.frame.index[rows[1]].tolist(),
            "holdout" if is_held_out else "real",
            real.table.name,
        )

"""Real people's free text that reappears anywhere in the release, whole or in part."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from gatekeeper.data.schema import ColumnType
from gatekeeper.plugin import (
    DatasetMetric,
    Finding,
    Group,
    Ints,
    Lack,
    Measure,
    Study,
    Unit,
    UnmeasurableError,
)
from gatekeeper_plugins.privacy.identifiers.evidence import (
    Sighting,
    beyond_repeats,
    equal_texts,
    findings,
)
from gatekeeper_plugins.privacy.identifiers.places import Place, real_places, release_places
from gatekeeper_plugins.privacy.identifiers.words import Words

TEXT = Measure(
    "replay.text",
    "People whose free text is in the release",
    "Real people whose own words reappear, at greater length than real people's texts share.",
    Group.PRIVACY,
    "lower",
    (0, math.inf),
    Unit.PEOPLE,
    breach="The release repeats what was written about real people.",
    advice="Leave free text out, or write it without quoting any real record.",
    term="free-text disclosure",
)

PHRASE = 4  # words
FEWEST_PHRASES = 4  # in a row, these make seven words


class FreeText(DatasetMetric):
    """Looks in every column, bad cell and title of the release for text that only one real person
    has: a whole entry, or more of its phrases than real people's entries share with each other."""

    name = "free-text"
    measures = (TEXT,)

    def measure(self, study: Study) -> Iterator[Finding]:
        datasets = filter(None, (study.source, study.whole_holdout))
        real = [place for people in datasets for place in real_places(people, ColumnType.TEXT)]
        if not real:
            raise UnmeasurableError(Lack.SUBJECT, "The real data has no free text.")
        release = release_places(study.release)
        sightings = [s for place in real if release for s in _sightings(place, release)]
        yield from findings(TEXT, study, sightings)


def _sightings(real: Place, release: list[Place]) -> Iterator[Sighting]:
    words = Words.of(real.texts)
    phrases = _phrases(words)
    phrases["people"] = real.holders[phrases["text"]]
    phrases["people"] = phrases.groupby("phrase")["people"].transform("sum")
    private = phrases[phrases["people"] == 1]
    usual = _usual_overlaps(phrases[phrases["people"] == 2], len(real.texts))
    enough = 2 * np.quantile(np.append(usual, 0), 0.99, method="higher") + FEWEST_PHRASES
    for place in release:
        yield equal_texts(real, place, words.counts >= PHRASE - 1, may_repeat=True)
        common = private.merge(_phrases(Words.of(place.texts)), on="phrase")
        shared = common.value_counts(["text_x", "text_y"], sort=False).reset_index()
        quoted = shared[shared["count"] >= enough].drop_duplicates("text_x")
        p_value = beyond_repeats(len(quoted), int((usual >= enough).sum()), real, place)
        yield Sighting(
            real, place, quoted["text_x"].to_numpy(), quoted["text_y"].to_numpy(), p_value
        )


def _phrases(words: Words) -> pd.DataFrame:
    phrase, text = words.runs(PHRASE)
    return pd.DataFrame({"phrase": phrase, "text": text}).drop_duplicates()


def _usual_overlaps(of_two: pd.DataFrame, texts: int) -> Ints:
    """For each real text, the most phrases that it and one other have and no one else does."""
    pairs = of_two.merge(of_two, on="phrase")
    shared = pairs[pairs["text_x"] != pairs["text_y"]].value_counts(["text_x", "text_y"])
    most = shared.groupby("text_x").max()
    return np.asarray(most.reindex(range(texts), fill_value=0), dtype=np.int64)

"""Real people's free text that reappears anywhere in the release, whole or in part."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from gatekeeper.plugin import (
    ColumnType,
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
from gatekeeper_plugins.privacy.identifiers.matches import (
    TextMatch,
    against_repeats,
    equal_texts,
    findings,
    is_dictionary,
)
from gatekeeper_plugins.privacy.identifiers.sources import real_columns, release_columns
from gatekeeper_plugins.privacy.identifiers.text_columns import TextColumn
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
LONGEST_LISTED = 10  # phrases, or thirteen words: a longer entry was typed, not picked
STOCK = 20  # people who have the same entry


class FreeText(DatasetMetric):
    """Looks in every column, bad cell and title of the release for text that only one real person
    has: a whole entry, or more of its phrases than real people's entries share with each other."""

    name = "free-text"
    measures = (TEXT,)

    def measure(self, study: Study) -> Iterator[Finding]:
        datasets = filter(None, (study.source, study.whole_holdout))
        real = [column for people in datasets for column in real_columns(people, ColumnType.TEXT)]
        if not real:
            raise UnmeasurableError(Lack.SUBJECT, "The real data has no free text.")
        release = release_columns(study.source, study.release)
        found = [
            match for column in real if len(column.texts) for match in _matches(column, release)
        ]
        yield from findings(TEXT, study, found)


def _matches(real: TextColumn, release: list[TextColumn]) -> Iterator[TextMatch]:
    phrases = _phrases(real.words)
    phrases["people"] = real.holders[phrases["text"]]
    phrases["people"] = phrases.groupby("phrase")["people"].transform("sum")
    private = phrases[phrases["people"] == 1]
    usual = _usual_overlaps(phrases[phrases["people"] == 2], len(real.texts))
    enough = 2 * np.quantile(np.append(usual, 0), 0.99, method="higher") + FEWEST_PHRASES
    sought = real.words.counts >= PHRASE - 1
    repeats = 2 * int((sought & (real.holders == 2)).sum())
    if (real.holders[real.at] > 1).mean() > 0.5:
        # Most entries come from a list, whose rarer items one person has by chance.
        enough, repeats = max(enough, LONGEST_LISTED), max(repeats, _list_repeats(real.holders))
    for column in (column for column in release if not is_dictionary(real, column)):
        yield equal_texts(real, column, sought & (real.holders == 1), repeats)
        common = private.merge(_phrases(column.words), on="phrase")
        shared = common.value_counts(["text_x", "text_y"], sort=False).reset_index()
        quoted = shared[shared["count"] >= enough].drop_duplicates("text_x")
        pairs = quoted["text_x"].to_numpy(), quoted["text_y"].to_numpy()
        yield against_repeats(real, column, *pairs, int((usual >= enough).sum()))


def _list_repeats(holders: Ints) -> int:
    """Items that a few people share show how often rare ones match. Stock phrases show little, so
    they never explain more than a quarter of the entries that one person has."""
    lone, stock = int((holders == 1).sum()), int((holders >= STOCK).sum())
    return int((holders > 1).sum()) - stock + min(stock, lone // 4)


def _phrases(words: Words) -> pd.DataFrame:
    phrase, text = words.runs(PHRASE)
    return pd.DataFrame({"phrase": phrase, "text": text}).drop_duplicates()


def _usual_overlaps(of_two: pd.DataFrame, texts: int) -> Ints:
    """For each real text, the most phrases that it and one other have and no one else does."""
    pairs = of_two.merge(of_two, on="phrase")
    shared = pairs[pairs["text_x"] != pairs["text_y"]].value_counts(["text_x", "text_y"])
    most = shared.groupby("text_x").max()
    return np.asarray(most.reindex(range(texts), fill_value=0), dtype=np.int64)

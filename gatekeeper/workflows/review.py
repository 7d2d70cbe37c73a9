"""The blinded review: can people who know the field tell real records from synthetic ones?

Nothing is kept between drawing and scoring. The draw follows from the digests of the real files,
which no reader has, so scoring draws it again.
"""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field, ValidationError

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.schema import ColumnType
from gatekeeper.data.table import Column, Mask, Table
from gatekeeper.errors import InputError
from gatekeeper.model.record import Stored
from gatekeeper.model.study import ReaderAnswers, seeded
from gatekeeper.stats.agreement import kappa
from gatekeeper.system.resources import TEMPLATES

FEWEST_RECORDS, MOST_RECORDS = 20, 1000


class AnswerFile(Stored):
    """What the page saves."""

    format: Literal[1]
    sheet: str
    seed: int
    reader: str = Field(min_length=1, max_length=80)
    called_real: tuple[bool, ...] = Field(min_length=FEWEST_RECORDS, max_length=MOST_RECORDS)


@dataclass(frozen=True, repr=False)
class Draw:
    sheet: str  # names the draw, and does not give it away
    is_real: Mask
    persons: list[int]


def draw(real: Dataset, release: Dataset, records: int, seed: int) -> Draw:
    """Half real and half synthetic, in random order."""
    half = min(records // 2, real.root.people, release.root.people)
    if 2 * half < FEWEST_RECORDS:
        raise InputError(f"A review needs {FEWEST_RECORDS // 2} people on each side, or more.")
    secret = [str(half), *(file.sha256 for side in (real, release) for file in side.files)]
    rng = seeded(seed, "review", *secret)
    is_real = rng.permutation(2 * half) < half
    persons = np.empty(2 * half, dtype=np.int64)
    for side, places in ((real, is_real), (release, ~is_real)):
        persons[places] = rng.choice(np.unique(side.root.person), half, replace=False)
    sheet = hashlib.sha256(seeded(seed, "sheet", *secret).bytes(16) + is_real.tobytes())
    return Draw(sheet.hexdigest()[:32], is_real, persons.tolist())


def review_page(real: Dataset, release: Dataset, records: int, seed: int) -> str:
    drawn, model = draw(real, release, records, seed), real.narrowed_to(release)
    cards = [
        [
            _card(table, (real if is_real else release).tables[name], person)
            for name, table in model.tables.items()
        ]
        for is_real, person in zip(drawn.is_real, drawn.persons, strict=True)
    ]
    from jinja2 import Environment, FileSystemLoader  # `check` only reads answers

    templates = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True)
    sheet = {"sheet": drawn.sheet, "seed": seed, "records": cards}
    return templates.get_template("review.html").render(sheet=sheet)


def read_answers(
    paths: Iterable[Path], real: Dataset, release: Dataset
) -> tuple[ReaderAnswers, ...]:
    readers: dict[str, ReaderAnswers] = {}
    for path in paths:
        try:
            answers = AnswerFile.model_validate_json(path.read_text("utf-8-sig"))
        except (ValidationError, UnicodeDecodeError):
            raise InputError(
                f"{path}: is not the file that a finished review page saves."
            ) from None
        drawn = draw(real, release, len(answers.called_real), answers.seed)
        if (drawn.sheet, len(drawn.is_real)) != (answers.sheet, len(answers.called_real)):
            raise InputError(f"{path}: answers a review of other files. Draw a new one for these.")
        if answers.reader in readers:
            raise InputError(f"{path}: its reader has answered already. Give one file for each.")
        truths = tuple(drawn.is_real.tolist())
        readers[answers.reader] = ReaderAnswers(answers.reader, truths, answers.called_real)
    return tuple(readers.values())


def scores(paths: Iterable[Path], real: Dataset, release: Dataset) -> Iterator[str]:
    for answers in read_answers(paths, real, release):
        value, low, high = kappa(answers.truths, answers.guesses)
        yield f"{answers.reader}: κ = {value:.2f} (95% interval {low:.2f} to {high:.2f})"


def _card(model: Table, table: Table, person: int) -> dict[str, object]:
    """One person's rows, without identifiers or free text, in the order of their events."""
    rows = table.take(table.person == person)
    if (order := model.schema.order) and order in rows.columns:
        rows = rows.take(np.argsort(rows.values(order), kind="stable"))
    columns = [[name, *_cells(model, rows, name)] for name in model.features]
    return {"table": model.name, "columns": columns}


def _cells(model: Table, rows: Table, name: str) -> list[str]:
    """Both sides get the source's precision and spelling, so only content can betray a record."""
    column = model.columns[name]
    if column.is_categorical:
        spelt = dict(zip(column.labels, column.spellings, strict=True))
        return ["" if pd.isna(text) else spelt.get(text, text) for text in rows.frame[name]]
    values = rows.values(name)
    return ["" if np.isnan(value) else _cell(column, value) for value in values.tolist()]


def _cell(column: Column, value: float) -> str:
    if word := column.form.words.get(value):
        return word
    if column.type is ColumnType.DATE:
        form = "%Y-%m-%d" if column.decimals == 0 else "%Y-%m-%d %H:%M"
        return pd.to_datetime(value, unit="D").round("s").strftime(form)
    number, notation = _number(value, column.decimals), column.form.notation
    return str(notation.spell(np.array([float(number)]))[0]) if notation else number


def _number(value: float, decimals: int | None) -> str:
    if decimals is not None and decimals <= 2:
        return f"{round(value, decimals) + 0.0:.{decimals}f}"
    # Long fractions would show which side was rounded, or computed in single precision.
    near = round(value, decimals) if decimals else value
    return np.format_float_positional(float(f"{near:.3g}") + 0.0, trim="-")

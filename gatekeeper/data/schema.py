"""What a custodian may declare about the tables. Whatever is left out is inferred."""

import json
import re
from collections.abc import Sequence
from datetime import date
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat


class ColumnType(StrEnum):
    NUMBER = "number"
    INTEGER = "integer"
    DATE = "date"
    CATEGORY = "category"
    BOOLEAN = "boolean"
    TEXT = "text"
    IDENTIFIER = "identifier"


class Role(StrEnum):
    IDENTIFIER = "identifier"
    QUASI_IDENTIFIER = "quasi-identifier"
    SENSITIVE = "sensitive"


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class ColumnSchema(Section):
    type: ColumnType | None = None
    role: Role | None = None
    codes: tuple[FiniteFloat, ...] = ()
    decimal: Literal[".", ","] | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    blanks: tuple[str, ...] | None = None  # words for a blank; among labels, no others count
    # Public knowledge, which a differentially private synthesizer need not pay for.
    bounds: tuple[FiniteFloat | date, FiniteFloat | date] | None = None
    labels: tuple[str | bool | int | float, ...] | None = None


class Constraint(Section):
    when: str | None = None
    then: str


class Prediction(Section):
    target: str
    exclude: tuple[str, ...] = ()


class Analysis(Section):
    """A model that the recipient means to fit."""

    model: Literal["linear", "logistic", "poisson", "cox", "kaplan-meier"]
    formula: str
    time: str | None = None
    event: str | None = None  # a column, or a condition such as "status == 2"
    table: str | None = None


Names = str | Annotated[tuple[str, ...], Field(min_length=1)]  # a column, or a composite key's


def listed(names: Names | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else names or ()


def as_names(columns: Sequence[str]) -> Names:
    return columns[0] if len(columns) == 1 else tuple(columns)


class ForeignKey(Section):
    table: str
    column: Names
    key: Names | None = None  # the columns that it points at, unless they are the table's key
    same_person: bool | None = None  # whether the two rows belong to one person
    when: tuple[str, str] | None = None  # a column, and its label in the rows that this is for

    @property
    def columns(self) -> tuple[str, ...]:
        return listed(self.column)


class TableSchema(Section):
    columns: dict[str, ColumnSchema] = {}
    derived: dict[str, str] = {}
    constraints: tuple[Constraint, ...] = ()
    prediction: Prediction | None = None
    subgroups: tuple[str, ...] = ()
    role: Literal["lookup"] | None = None
    key: Names | None = None
    parent: ForeignKey | None = None
    references: tuple[ForeignKey, ...] = ()  # its other foreign keys
    person: str | None = None
    order: str | None = None

    @property
    def foreign_keys(self) -> tuple[ForeignKey, ...]:
        return (self.parent, *self.references) if self.parent else self.references


class Schema(TableSchema):
    """One table's keys stand at the top; linked tables' stand under `tables`."""

    format: Literal[1] = 1
    encoding: str | None = None  # of text files whose encoding cannot be told
    people: str | None = None  # the table of people
    tables: dict[str, TableSchema] = {}
    analyses: dict[str, Analysis] = {}
    synthesis: dict[str, dict[str, Any]] = {}  # settings, by synthesizer


def toml_text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else toml_text(name)

"""Tables as their files hold them, before any column has a type."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
import pyarrow.compute as pc

from gatekeeper.data.inference.cells.dates import evident_order
from gatekeeper.data.inference.cells.numbers import evident_mark
from gatekeeper.data.inference.cells.raw import Cells
from gatekeeper.data.inference.cells.text import MANY_ROWS, trim
from gatekeeper.data.io import limits
from gatekeeper.data.names import paired, unnamed
from gatekeeper.data.schema import TableSchema
from gatekeeper.data.table import Mask
from gatekeeper.errors import InputError
from gatekeeper.model.record import FileDigest
from gatekeeper.workers import in_threads

Found = TypeVar("Found")
Wanted = Mapping[str, Collection[str]]  # the tables to read, each with its columns if known


@dataclass(frozen=True, eq=False, repr=False)
class Sheet:
    place: str  # for messages
    columns: dict[str, Cells]
    headers: tuple[str, ...]  # as they were written
    heading: str = ""  # what stands before `columns` in the schema, for this table
    separator: str = ""  # of a text file
    notes: tuple[str, ...] = ()  # text that is no cell
    unexamined: tuple[str, ...] = ()  # what else the file holds

    @classmethod
    def of(cls, place: str, headers: Sequence[str], columns: Sequence[Cells]) -> "Sheet":
        """Without the rows and the nameless columns that hold nothing."""
        limits.require_shape(place, len(columns[0]) if columns else 0, len(columns))
        kept = [
            (header, cells)
            for header, cells in zip(headers, columns, strict=True)
            if _name(header) or not cells.empty.all()
        ]
        empty = empty_rows([cells for _, cells in kept])
        if not kept:
            raise InputError(f"{place}: is empty. Check that the export finished.")
        if (
            len(kept) == 1 and not empty.all()
        ):  # where an empty row is the only way to write a blank
            empty[: np.flatnonzero(~empty)[-1]] = False
        named: dict[str, Cells] = {}
        for position, (header, cells) in enumerate(kept):
            name = _name(header) or unnamed(position)
            if name in named:
                raise InputError(
                    f"{place}: columns {list(named).index(name) + 1} and {position + 1} have the "
                    "same header. Give each column a name of its own, in one row above the data."
                )
            _require_short(f"{place}: column {position + 1}", header, cells)
            named[name] = cells.take(np.flatnonzero(~empty)) if empty.any() else cells
        return cls(place, named, tuple(header for header, _ in kept))

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def for_each(
        self, work: Callable[[str], Found], names: Collection[str] | None = None
    ) -> dict[str, Found]:
        """`work` on each column's name, or on these; on all cores where that pays."""
        names = self.columns if names is None else names
        found = (map if len(self) < MANY_ROWS else in_threads)(work, names)
        return dict(zip(names, found, strict=True))

    def besides(self, notes: Sequence[str] = (), unexamined: Sequence[str] = ()) -> "Sheet":
        notes, unexamined = (*self.notes, *notes), (*self.unexamined, *unexamined)
        return replace(self, notes=notes, unexamined=unexamined)

    @cached_property
    def habits(self) -> set[str]:
        """The decimal marks and date orders that some column leaves in no doubt."""
        samples = [cells.sample for cells in self.columns.values() if cells.is_text]
        found = (evident(sample) for sample in samples for evident in (evident_mark, evident_order))
        return set(filter(None, found))


@dataclass(frozen=True, eq=False, repr=False)
class Sheets:
    name: str
    place: str
    sheets: dict[str, Sheet]
    files: Sequence[FileDigest]
    unread: tuple[str, ...] = ()
    keys: Mapping[str, TableSchema] = field(default_factory=dict)  # that a database declares


def chosen_tables(offered: Collection[str], wanted: Wanted, place: str) -> dict[str, str]:
    """For each table that is to be read, its name among those offered."""
    if len(wanted) == len(offered) == 1:
        return dict(zip(wanted, offered, strict=True))
    chosen = paired(wanted, offered) if wanted else {name: name for name in offered}
    if not chosen:
        names = f" named {' or '.join(wanted)}" if wanted else ""
        raise InputError(f"{place}: holds no table{names}. Check that it is the right one.")
    return chosen


def empty_rows(columns: Sequence[Cells]) -> Mask:
    empty = np.ones(len(columns[0]) if columns else 0, dtype=bool)
    for cells in columns:
        empty &= cells.empty
        if not empty.any():
            break
    return empty


def _name(header: str) -> str:
    return " ".join(trim(header).split()) if header.strip(" ,;") else ""


def _require_short(place: str, header: str, cells: Cells) -> None:
    longest = len(header)
    if cells.is_text and (pc.max(pc.binary_length(cells.array)).as_py() or 0) > limits.CELL_LENGTH:
        longest = pc.max(pc.utf8_length(cells.array)).as_py()
    limits.require_within(place, longest, limits.CELL_LENGTH, "characters in one cell")

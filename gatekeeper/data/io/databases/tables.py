"""A database's tables as sheets, with the keys that it declares."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from gatekeeper.data.inference.cells.raw import Cells
from gatekeeper.data.io import limits
from gatekeeper.data.io.databases.connection import Batch, Database, Names, connected
from gatekeeper.data.io.databases.digests import TableDigest, digest_of_table
from gatekeeper.data.io.folders import digests, journals
from gatekeeper.data.io.layout import holds_records
from gatekeeper.data.io.locations import DatabaseUrl, Location
from gatekeeper.data.io.sheet import Sheet, Sheets, Wanted, chosen_tables
from gatekeeper.data.names import paired
from gatekeeper.data.schema import ForeignKey, TableSchema
from gatekeeper.errors import InputError

# In a table's definition: its comments and its quoted values.
_FREE_TEXT = r"""(?s)"[^"]*"|--([^\n]*)|/\*(.*?)\*/|'([^']*)'"""


def read_database(location: Location, wanted: Wanted, *, is_release: bool) -> Sheets:
    """Views are read where they are asked for by name, or where there is nothing else."""
    if isinstance(location, DatabaseUrl):
        return _read_server(location, wanted, is_release)
    files = digests(location)
    with connected(location) as database:
        chosen = _chosen(database, wanted, location)
        sheets = {name: _sheet(location, own, *database.rows(own)) for name, own in chosen.items()}
        keys = _keys(database, chosen, sheets)
        texts, hidden = database.hidden_content() if is_release else ([], [])
    if digests(location) != files:
        raise InputError(f"{location}: changed while it was read. Stop what writes to it first.")
    notes = [note for text in texts for note in _free_text(text)]
    hidden += ["the comments and defaults in the tables' definitions"] * holds_records(notes)
    hidden += [f"the journal '{path.name}'" for path in journals(location)]
    # A view is a program, whose text may hold more than its rows show.
    hidden += [f"the view '{v}'" for v in database.views if is_release or v not in chosen.values()]
    unread = [f"the table '{name}'" for name in database.tables if name not in chosen.values()]
    first = next(iter(sheets))
    sheets[first] = sheets[first].besides(notes)
    return Sheets(Path(location.name).stem, str(location), sheets, files, (*unread, *hidden), keys)


def _read_server(url: DatabaseUrl, wanted: Wanted, is_release: bool) -> Sheets:
    """All of a release is digested, as `verify` will digest it. Of real data, only what is read."""
    sheets, files = {}, {}
    with connected(url) as database:
        chosen = _chosen(database, wanted, url)
        for name, own in chosen.items():
            columns, batches = database.rows(own)
            digest = TableDigest(own, columns)
            sheets[name] = _sheet(url, own, columns, digest.passing(batches))
            files[own] = digest.finished()
        others = [name for name in (*database.tables, *database.views) if name not in files]
        files |= {name: digest_of_table(database, name) for name in others if is_release}
        keys = _keys(database, chosen, sheets)
    unread = tuple(f"the {'view' if n in database.views else 'table'} '{n}'" for n in others)
    return Sheets(
        url.name, str(url), sheets, tuple(map(files.__getitem__, sorted(files))), unread, keys
    )


def _chosen(database: Database, wanted: Wanted, location: Location) -> dict[str, str]:
    views = paired(wanted, database.views).values() if database.tables else database.views
    if not (database.tables or views) and isinstance(location, DatabaseUrl):
        raise InputError(f"{location}: holds no table. To name a schema, end it with ?schema=NAME.")
    return chosen_tables([*database.tables, *views], wanted, str(location))


def _sheet(location: Location, table: str, columns: Names, batches: Iterable[Batch]) -> Sheet:
    place = f"{location}, table '{table}'"
    parts: list[list[Cells]] = []
    rows = size = 0
    for batch in batches:
        parts.append([*map(_cells, batch)])
        rows += len(batch[0])
        size += sum(cells.array.nbytes for cells in parts[-1] if cells.is_text)
        limits.require_shape(place, rows, len(columns), size)
    joined = [Cells.joined([part[at] for part in parts]) for at in range(len(columns))]
    return Sheet.of(place, columns, joined)


def _cells(values: Any) -> Cells:
    return Cells.of_objects(values) if isinstance(values, tuple) else Cells.of_arrow(values)


def _free_text(text: str) -> Iterator[str]:
    if not text.upper().startswith("CREATE "):
        yield text
    for found in re.findall(_FREE_TEXT, text):
        yield from filter(None, found)


def _keys(
    database: Database, chosen: Mapping[str, str], sheets: Mapping[str, Sheet]
) -> dict[str, TableSchema]:
    """Spelt as the sheets are. A key into a table that is not read is left out."""
    declared = {name: database.keys(own) for name, own in chosen.items()}
    names = {own: name for name, own in chosen.items()}

    def spelt(table: str, columns: Names) -> str | Names | None:
        own = paired(columns, sheets[table].columns)
        found = tuple(own[column] for column in columns) if len(own) == len(columns) else ()
        return found[0] if len(found) == 1 else found or None

    def references(table: str) -> Iterator[ForeignKey]:
        for columns, parent, theirs in declared[table].foreign:
            if target := names.get(paired([parent], names).get(parent, "")):
                column, key = (
                    spelt(table, columns),
                    spelt(target, theirs or declared[target].primary),
                )
                if column and key:
                    yield ForeignKey(table=target, column=column, key=key)

    return {
        name: TableSchema(key=spelt(name, keys.primary), references=tuple(references(name)))
        for name, keys in declared.items()
    }

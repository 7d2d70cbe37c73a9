"""A file, a folder, a database or DataFrames, read as far as sheets and bound to their bytes."""

import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from os import PathLike
from pathlib import Path, PurePosixPath

import pandas as pd

from gatekeeper.data.io import limits
from gatekeeper.data.io.detect import Hints, is_table, read_bytes, table_name
from gatekeeper.data.io.folders import digest_of, digest_of_file, files_in
from gatekeeper.data.io.frames import FrameDigests, flattened, read_frame
from gatekeeper.data.io.hidden_content import sidecar_text
from gatekeeper.data.io.locations import DatabaseUrl, holds_tables, is_parquet, located
from gatekeeper.data.io.sheet import Sheet, Sheets, Wanted, chosen_tables
from gatekeeper.data.names import paired
from gatekeeper.errors import InputError
from gatekeeper.model.record import FileDigest

Source = str | PathLike[str] | DatabaseUrl | pd.DataFrame | Mapping[str, pd.DataFrame]


def read_sheets(
    source: Source, sheet: str | None, wanted: Wanted, what: str, encoding: str | None = None
) -> Sheets:
    """With nothing `wanted`, every table is read. Messages call a DataFrame `what`."""
    try:
        read = _read(source, Hints(sheet, encoding), wanted, what)
    except OSError as cause:
        place = cause.filename or what
        raise InputError(f"{place}: cannot be read: {cause.strerror}. Check the path.") from None
    if not any(map(len, read.sheets.values())):
        raise InputError(f"{read.place}: has no rows of data. Check that the export finished.")
    return read


def _read(source: Source, hints: Hints, wanted: Wanted, what: str) -> Sheets:
    if isinstance(source, pd.DataFrame):
        name = _sole_name("table", wanted, what)
        frame = flattened(source)
        return Sheets(name, what, {name: read_frame(what, frame)}, FrameDigests({name: frame}))
    if isinstance(source, Mapping):
        return _read_frames(source, wanted, what)
    if not isinstance(source, str | PathLike | DatabaseUrl):
        raise InputError(f"{what}: must be a path, a DataFrame or a dict of DataFrames.")
    location = located(source)
    if isinstance(location, Path) and location.is_dir():
        return _read_folder(location, hints, wanted)
    if isinstance(location, Path) and not holds_tables(location):
        return _read_file(location, hints, wanted)
    from gatekeeper.data.io.databases.tables import read_database

    return read_database(location, wanted, is_release=any(wanted.values()))


def _sole_name(own: str, wanted: Wanted, place: str) -> str:
    if len(wanted) <= 1:
        return next(iter(wanted), own)
    if found := paired([own], wanted):
        return found[own]
    raise InputError(
        f"{place}: is one table, where there should be {', '.join(wanted)}. "
        "Give a folder with a file for each, or a dict of DataFrames."
    )


def _read_frames(source: Mapping[str, pd.DataFrame], wanted: Wanted, what: str) -> Sheets:
    if not all(isinstance(frame, pd.DataFrame) for frame in source.values()):
        raise InputError(f"{what}: must be a path, a DataFrame or a dict of DataFrames.")
    frames = {str(name): flattened(frame) for name, frame in source.items()}
    chosen = chosen_tables(frames, wanted, what)
    sheets = {n: read_frame(f"{what}, table '{own}'", frames[own]) for n, own in chosen.items()}
    unread = tuple(f"the table '{name}'" for name in frames if name not in chosen.values())
    return Sheets("tables", what, sheets, FrameDigests(frames), unread)


def _read_file(path: Path, hints: Hints, wanted: Wanted) -> Sheets:
    own = table_name(path.name)
    name = _sole_name(own, wanted, str(path))
    table, digest = _sheet_and_digest(path, path.name, replace(hints, columns=wanted.get(name, ())))
    return Sheets(own, str(path), {name: table}, (digest,))


def _read_folder(folder: Path, hints: Hints, wanted: Wanted) -> Sheets:
    files = files_in(folder)
    if holds_tables(folder):
        title = folder.resolve().name
        offered = _tables_among(folder, files, wanted)
        chosen = {n: offered[own] for n, own in chosen_tables(offered, wanted, str(folder)).items()}
    else:
        title = table_name(folder.resolve().name)
        chosen = {_sole_name(title, wanted, str(folder)): ""}
    members = {name: _members(entry, files) for name, entry in chosen.items()}
    size = sum(files[file].stat().st_size for own in members.values() for file in own)
    limits.require_memory(str(folder), size)
    sheets: dict[str, Sheet] = {}
    read: dict[str, FileDigest] = {}
    for name, entry in chosen.items():
        own = replace(hints, columns=wanted.get(name, ()))
        if entry in files:
            sheets[name], read[entry] = _sheet_and_digest(files[entry], entry, own)
        else:
            sheets[name] = _read_parts(folder, entry, members[name], read)
    digests = tuple(read.get(file) or digest_of_file(file, path) for file, path in files.items())
    others = {file: path for file, path in files.items() if file not in read}
    if any(entry not in files for entry in chosen.values()):
        from gatekeeper.data.io.partitions import is_bookkeeping

        others = {file: path for file, path in others.items() if not is_bookkeeping(path)}
    beside = {file: sidecar_text(file, path.open("rb")) for file, path in others.items()}
    unread = tuple(f"the file '{file}'" for file, text in beside.items() if text is None)
    sheets[name] = sheets[name].besides([*filter(None, beside.values())])
    return Sheets(title, str(folder), sheets, digests, unread)


def _tables_among(folder: Path, files: Mapping[str, Path], wanted: Wanted) -> dict[str, str]:
    """For each table, its file or its folder of Parquet files."""
    offered: dict[str, str] = {}
    for entry in dict.fromkeys(file.partition("/")[0] for file in files):
        name = table_name(entry)
        if entry in files:
            is_offered = is_table(entry) or bool(paired([name], wanted))
        else:
            is_offered = bool(_members(entry, files)) and not holds_tables(folder / entry)
        if is_offered and offered.setdefault(name, entry) != entry and not any(wanted.values()):
            raise InputError(f"{folder}: {offered[name]} and {entry} are one table. Take one out.")
    return offered


def _members(entry: str, files: Mapping[str, Path]) -> list[str]:
    """The files of a table, with part-2 before part-10."""
    if entry in files:
        return [entry]
    within = (file for file in files if PurePosixPath(file).is_relative_to(entry))
    return sorted(
        filter(is_parquet, within), key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), f)
    )


def _read_parts(folder: Path, entry: str, parts: list[str], read: dict[str, FileDigest]) -> Sheet:
    """Enters each part's digest in `read`."""
    from gatekeeper.data.io.partitions import joined_parts

    def part(file: str) -> tuple[str, Sheet]:
        sheet, read[file] = _sheet_and_digest(folder / file, file, Hints())
        return file.removeprefix(f"{entry}/"), sheet

    return joined_parts(str(folder / entry), map(part, parts))


def _sheet_and_digest(path: Path, name: str, hints: Hints) -> tuple[Sheet, FileDigest]:
    limits.require_memory(str(path), path.stat().st_size)
    content = path.read_bytes()
    with ThreadPoolExecutor(1) as aside:
        digest = aside.submit(digest_of, name, content)
        return read_bytes(str(path), content, hints), digest.result()

"""A file, a folder or DataFrames, read as far as sheets and bound to their bytes."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import pandas as pd

from gatekeeper.data.io import limits
from gatekeeper.data.io.detect import is_table, read_bytes, table_name
from gatekeeper.data.io.folders import digest_of, digest_of_file, files_in
from gatekeeper.data.io.frames import FrameDigests, flattened, read_frame
from gatekeeper.data.io.hidden_content import litter_text
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.data.names import paired
from gatekeeper.data.schema import TableSchema
from gatekeeper.errors import InputError
from gatekeeper.model.record import FileDigest

Source = str | PathLike[str] | pd.DataFrame | Mapping[str, pd.DataFrame]
Wanted = Mapping[str, Collection[str]]  # the tables to read, each with its columns if known


@dataclass(frozen=True, eq=False, repr=False)
class Sheets:
    name: str
    place: str
    sheets: dict[str, Sheet]
    files: Sequence[FileDigest]
    unread: tuple[str, ...] = ()
    keys: Mapping[str, TableSchema] = field(default_factory=dict)  # that a database declares


def read_sheets(
    source: Source, sheet: str | None, wanted: Wanted, what: str, encoding: str | None = None
) -> Sheets:
    """With nothing `wanted`, every table is read. Messages call a DataFrame `what`."""
    read = _read(source, sheet, wanted, what)
    if not any(map(len, read.sheets.values())):
        raise InputError(f"{read.place}: has no rows of data. Check that the export finished.")
    return read


def _read(source: Source, sheet: str | None, wanted: Wanted, what: str) -> Sheets:
    if isinstance(source, pd.DataFrame):
        name = _sole_name("table", wanted, what)
        frame = flattened(source)
        return Sheets(name, what, {name: read_frame(what, frame)}, FrameDigests({name: frame}))
    if isinstance(source, Mapping):
        return _read_frames(source, wanted, what)
    if not isinstance(source, str | PathLike):
        raise InputError(f"{what}: must be a path, a DataFrame or a dict of DataFrames.")
    path = Path(source)
    try:
        return (_read_folder if path.is_dir() else _read_file)(path, sheet, wanted)
    except OSError as cause:
        place = cause.filename or path
        raise InputError(f"{place}: cannot be read: {cause.strerror}. Check the path.") from None


def _sole_name(own: str, wanted: Wanted, place: str) -> str:
    if len(wanted) <= 1:
        return next(iter(wanted), own)
    if found := paired([own], wanted):
        return found[own]
    raise InputError(
        f"{place}: is one table, where there should be {', '.join(wanted)}. "
        "Give a folder with a file for each, or a dict of DataFrames."
    )


def _chosen(offered: Collection[str], wanted: Wanted, place: str) -> dict[str, str]:
    """For each table that is to be read, its name among those offered."""
    if len(wanted) == len(offered) == 1:
        return dict(zip(wanted, offered, strict=True))
    chosen = paired(wanted, offered) if wanted else {name: name for name in offered}
    if not chosen:
        names = f" named {' or '.join(wanted)}" if wanted else ""
        raise InputError(f"{place}: holds no table{names}. Check that it is the right one.")
    return chosen


def _read_frames(source: Mapping[str, pd.DataFrame], wanted: Wanted, what: str) -> Sheets:
    if not all(isinstance(frame, pd.DataFrame) for frame in source.values()):
        raise InputError(f"{what}: must be a path, a DataFrame or a dict of DataFrames.")
    frames = {str(name): flattened(frame) for name, frame in source.items()}
    chosen = _chosen(frames, wanted, what)
    sheets = {n: read_frame(f"{what}, table '{own}'", frames[own]) for n, own in chosen.items()}
    unread = tuple(f"the table '{name}'" for name in frames if name not in chosen.values())
    return Sheets("tables", what, sheets, FrameDigests(frames), unread)


def _read_file(path: Path, sheet: str | None, wanted: Wanted) -> Sheets:
    own = table_name(path.name)
    name = _sole_name(own, wanted, str(path))
    table, digest = _sheet_and_digest(path, sheet, wanted.get(name, ()))
    return Sheets(own, str(path), {name: table}, (digest,))


def _read_folder(folder: Path, sheet: str | None, wanted: Wanted) -> Sheets:
    files = files_in(folder)
    offered: dict[str, str] = {}
    for file in files:
        name = table_name(file)
        is_offered = is_table(file) or ("/" not in file and paired([name], wanted))
        if is_offered and offered.setdefault(name, file) != file and not any(wanted.values()):
            raise InputError(f"{folder}: {offered[name]} and {file} are one table. Take one out.")
    sheets, read = {}, {}
    for name, own in _chosen(offered, wanted, str(folder)).items():
        file = offered[own]
        sheets[name], read[file] = _sheet_and_digest(files[file], sheet, wanted.get(name, ()))
    digests = tuple(read.get(file) or digest_of_file(file, path) for file, path in files.items())
    beside = {file: litter_text(file, files[file].open("rb")) for file in files if file not in read}
    unread = tuple(f"the file '{file}'" for file, text in beside.items() if text is None)
    sheets[name] = sheets[name].besides([*filter(None, beside.values())])
    return Sheets(folder.resolve().name, str(folder), sheets, digests, unread)


def _sheet_and_digest(
    path: Path, sheet: str | None, wanted: Collection[str]
) -> tuple[Sheet, FileDigest]:
    limits.require_within(str(path), path.stat().st_size, limits.BYTES, "bytes")
    content = path.read_bytes()
    with ThreadPoolExecutor(1) as aside:
        digest = aside.submit(digest_of, path.name, content)
        return read_bytes(str(path), content, sheet, wanted), digest.result()

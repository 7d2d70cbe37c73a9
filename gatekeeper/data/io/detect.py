"""Tell a file's format by its first bytes, whatever its name says, and read it."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePath
from urllib.parse import unquote

from gatekeeper.data.io import archives
from gatekeeper.data.io.delimited import read_delimited
from gatekeeper.data.io.hidden_content import sidecar_text
from gatekeeper.data.io.locations import database_kind
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.errors import InputError

COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip")
TABLES = (
    *(".csv", ".tsv", ".tab", ".psv", ".parquet", ".pq", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    *(".sav", ".zsav", ".dta", ".sas7bdat", ".xpt", ".por"),
)

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_STATISTICAL = {
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    **{bytes([release, order, 1]): "dta" for release in range(102, 116) for order in (1, 2)},
    bytes(12) + b"\xc2\xea\x81\x60": "sas7bdat",
    b"HEADER RECORD*******LIB": "xport",
}


@dataclass(frozen=True)
class Hints:
    """What is known of a file from outside it."""

    sheet: str | None = None
    encoding: str | None = None
    columns: Collection[str] = ()  # the real data's, for a file that should have them too


def file_stem(table: str) -> str:
    """A name for a table's file. A database's names may hold anything, such as `../x`."""
    return re.sub(r'^[.~]|[\x00-\x1f/\\:*?"<>|%]', lambda mark: f"%{ord(mark[0]):02X}", table)


def table_name(file: str) -> str:
    """`visits` for visits.csv.gz."""
    path = PurePath(file)
    path = path.with_suffix("") if path.suffix.lower() in COMPRESSED else path
    return unquote(path.stem if path.suffix.lower() in (*TABLES, ".txt", ".dat") else path.name)


def is_table(file: str) -> bool:
    """Whether a file in a folder is meant as one of its tables."""
    is_own = "/" not in file and not file.startswith((".", "~$"))
    return is_own and file.lower().endswith((*TABLES, *COMPRESSED))


def _is_unpacked_table(member: str) -> bool:
    return is_table(PurePath(member).name) and member.lower().endswith(TABLES)


def read_bytes(place: str, content: bytes, hints: Hints) -> Sheet:
    with _as_damage(place):
        content = archives.unpacked(place, content)
    return _read(place, content, hints)


@contextmanager
def _as_damage(place: str) -> Iterator[None]:
    """Each library has errors of its own, whose words may quote a cell. Rust's is no Exception."""
    try:
        yield
    except (InputError, MemoryError, ImportError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as cause:
        raise InputError(
            f"{place}: is damaged, cut short or locked with a password ({type(cause).__name__}). "
            "Copy or export it again."
        ) from None


def _statistical_kind(content: bytes) -> str | None:
    # A portable file has its mark after a banner and an alphabet, in lines of 80 characters.
    if content[:520].translate(None, b"\r\n")[456:464] == b"SPSSPORT":
        return "por"
    return next((kind for magic, kind in _STATISTICAL.items() if content.startswith(magic)), None)


def _read(place: str, content: bytes, hints: Hints) -> Sheet:
    if database_kind(content[:20]):
        raise InputError(f"{place}: is a database. Unpack it, and give it in place of a folder.")
    # These libraries are slow to import, and most runs need none of them.
    with _as_damage(place):
        if content.startswith((archives.ZIP, _OLD_EXCEL)):
            return _read_container(place, content, hints)
        if content.startswith(b"PAR1\x15") or content[:4] == content[-4:] == b"PAR1":
            from gatekeeper.data.io.parquet import read_parquet

            return read_parquet(place, content)
        if kind := _statistical_kind(content):
            from gatekeeper.data.io.statistical import read_statistical

            return read_statistical(place, content, kind, hints.encoding)
    return read_delimited(place, content, hints.encoding)


def _read_container(place: str, content: bytes, hints: Hints) -> Sheet:
    from gatekeeper.data.io.workbook import is_workbook, read_workbook

    archive = archives.opened(place, content) if content.startswith(archives.ZIP) else None
    if archive is None or is_workbook(archive):
        return read_workbook(place, content, archive, hints.sheet, hints.columns)
    *others, main = sorted(
        (member for member in archive.infolist() if not member.is_dir()),
        key=lambda member: (_is_unpacked_table(member.filename), member.file_size),
    )
    names = [member.filename for member in others]
    if not hints.columns and any(is_table(PurePath(name).name) for name in names):
        raise InputError(f"{place}: holds several tables. Unpack it, and give the folder.")
    inner = archive.read(main)
    if inner.startswith(archives.ZIP) and not is_workbook(archives.opened(place, inner)):
        raise InputError(f"{place}: holds another archive. Unpack it first.")
    table = _read(place, inner, hints)
    beside = {name: sidecar_text(name, archive.open(name)) for name in names}
    unexamined = [f"the file '{name}' in the archive" for name in names if beside[name] is None]
    notes = [archive.comment.decode(errors="replace"), *filter(None, beside.values())]
    return table.besides(notes, unexamined)

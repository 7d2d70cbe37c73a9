"""From files or DataFrames to datasets, typed once from the real data."""

import hashlib
import io
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.schema import ColumnType, Prediction, Schema
from gatekeeper.data.table import Column, Table
from gatekeeper.record import FileDigest

Source = str | PathLike[str] | pd.DataFrame | Mapping[str, pd.DataFrame]
SchemaSource = str | PathLike[str] | Schema


def read_real(
    source: Source,
    schema: SchemaSource | None = None,
    sheet: str | None = None,
    target: str | None = None,
) -> Dataset:
    """Read the real data, and settle each column's type."""
    name, frame, files = _read(source)
    declared = Schema(prediction=Prediction(target=target) if target else None)
    columns = {str(c): _infer(str(c), frame[c]) for c in frame}
    table = Table(name, columns, _typed(frame, columns), np.arange(len(frame)), declared)
    return Dataset({name: table}, declared, name, files)


def read_like(source: Source, real: Dataset, sheet: str | None = None) -> Dataset:
    """Read a release with the real data's types."""
    name, frame, files = _read(source)
    model = real.root
    columns = {n: column for n, column in model.columns.items() if n in frame}
    table = Table(model.name, columns, _typed(frame, columns), np.arange(len(frame)), model.schema)
    extra = tuple(f"the column '{c}'" for c in frame if c not in columns)
    return Dataset({model.name: table}, real.schema, name, files, extra)


def read_study(
    real: Source,
    release: Source,
    holdout: Source | None = None,
    *,
    schema: SchemaSource | None = None,
    sheet: str | None = None,
    target: str | None = None,
) -> tuple[Dataset, Dataset, Dataset | None]:
    source = read_real(real, schema, sheet, target)
    held = None if holdout is None else read_like(holdout, source, sheet)
    return source, read_like(release, source, sheet), held


def _read(source: Source) -> tuple[str, pd.DataFrame, tuple[FileDigest, ...]]:
    if isinstance(source, pd.DataFrame):
        return "table", source.reset_index(drop=True), ()
    assert not isinstance(source, Mapping)
    path = Path(source)
    raw = path.read_bytes()
    frame = pd.read_csv(io.BytesIO(raw), compression="gzip" if path.suffix == ".gz" else None)
    digest = FileDigest(name=path.name, sha256=hashlib.sha256(raw).hexdigest(), bytes=len(raw))
    return path.name.split(".")[0], frame, (digest,)


def _folded(cells: "pd.Series[str]") -> "pd.Series[str]":
    return cells.astype("str").str.strip().str.casefold()


def _infer(name: str, cells: "pd.Series[str]") -> Column:
    if cells.dtype.kind in "iuf":
        whole = (cells.dropna().to_numpy() % 1 == 0).all()
        return Column(name, ColumnType.INTEGER if whole else ColumnType.NUMBER)
    spelt = dict(zip(_folded(cells.dropna()), cells.dropna().astype("str"), strict=True))
    labels = tuple(sorted(spelt))
    return Column(
        name, ColumnType.CATEGORY, labels=labels, spellings=tuple(map(spelt.__getitem__, labels))
    )


def _typed(frame: pd.DataFrame, columns: Mapping[str, Column]) -> pd.DataFrame:
    typed = pd.DataFrame(index=frame.index)
    for name, column in columns.items():
        if column.is_numeric:
            typed[name] = pd.to_numeric(frame[name], errors="coerce").astype(float)
        else:
            text = _folded(frame[name])
            novel = sorted(set(text.dropna()) - set(column.labels))
            typed[name] = pd.Categorical(text, pd.Index([*column.labels, *novel], dtype="str"))
    return typed.copy()

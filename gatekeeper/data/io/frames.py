"""DataFrames, of any dtype."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gatekeeper.data.inference.cells.raw import Cells
from gatekeeper.data.io.folders import digest_of
from gatekeeper.data.io.header import require_labelled_header
from gatekeeper.data.io.sheet import Sheet
from gatekeeper.model.record import FileDigest


def flattened(frame: pd.DataFrame) -> pd.DataFrame:
    """An index becomes columns, unless it is the nameless row numbers that pandas gives."""
    index = frame.index
    is_plain = index.name is None and index.dtype.kind in "iu"
    repeats_column = index.name in frame.columns and index.equals(pd.Index(frame[index.name]))
    if is_plain or repeats_column or frame.empty:
        return frame.copy(deep=False)
    return frame.reset_index(allow_duplicates=True)


def read_frame(place: str, frame: pd.DataFrame) -> Sheet:
    columns = [cells_of(series) for _, series in frame.items()]
    headers = [*map(_header, frame.columns)]
    if all(cells.is_text for cells in columns):  # as `read_csv` leaves a file without a header
        require_labelled_header(place, headers, columns)
    return Sheet.of(place, headers, columns)


def cells_of(series: "pd.Series[Any]") -> Cells:
    if isinstance(series.dtype, pd.SparseDtype):
        series = pd.Series(np.asarray(series))
    kind = series.dtype
    if kind.kind in "iufbMm" or isinstance(kind, pd.StringDtype | pd.ArrowDtype):
        return Cells.of_arrow(pa.array(series.array, from_pandas=True))
    if isinstance(kind, pd.CategoricalDtype):
        codes = series.cat.codes.to_numpy()
        labels = cells_of(pd.Series(kind.categories))
        return Cells(labels.array.take(pa.array(codes, mask=codes < 0)))
    return Cells.of_objects(series.astype(object).where(series.notna(), None).tolist())


def _header(label: Hashable) -> str:
    return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)


class FrameDigests(Sequence[FileDigest]):
    """Of each frame's `to_csv(index=False)`, which is slow, and so is done only when asked for."""

    def __init__(self, frames: Mapping[str, pd.DataFrame]) -> None:
        self._frames = frames

    @cached_property
    def _digests(self) -> tuple[FileDigest, ...]:
        return tuple(
            digest_of(f"{name}.csv", frame.to_csv(index=False).encode())
            for name, frame in sorted(self._frames.items())
        )

    def __getitem__(self, at: Any) -> Any:
        return self._digests[at]

    def __iter__(self) -> Iterator[FileDigest]:
        return iter(self._digests)

    def __len__(self) -> int:
        return len(self._frames)

"""Give a release the dtypes of the DataFrame that it was made from."""

from contextlib import suppress
from datetime import time
from typing import Any

import pandas as pd


def typed_like(source: pd.DataFrame, release: pd.DataFrame) -> pd.DataFrame:
    """With the source's column keys, and its dtypes wherever they can hold the new values."""
    keys = {str(key).strip(): key for key in source.columns}
    return pd.DataFrame(
        {
            keys.get(name, name): _cast(release[name], source[keys[name]])
            if name in keys
            else release[name]
            for name in release.columns
        }
    )


def _cast(cells: "pd.Series[Any]", model: "pd.Series[Any]") -> "pd.Series[Any]":
    dtype: Any = model.dtype
    if pd.api.types.is_object_dtype(dtype) and pd.api.types.infer_dtype(model.dropna()) == "time":
        return cells.astype(object).map(time.fromisoformat, na_action="ignore")
    if isinstance(dtype, pd.CategoricalDtype):
        # The source's own list of categories would carry its rare labels along.
        used = dtype.categories[dtype.categories.isin(cells.dropna())]
        dtype = pd.CategoricalDtype(
            used if cells.dropna().isin(used).all() else None, dtype.ordered
        )
    if isinstance(dtype, pd.DatetimeTZDtype) and cells.dtype.kind == "M":
        cells = cells.dt.tz_localize("UTC")
    with suppress(TypeError, ValueError):
        if dtype.kind in "iuf" and isinstance(cells.dtype, pd.StringDtype):  # dates as digits
            cells = pd.to_numeric(cells)
        cast: pd.Series[Any] = cells.astype(dtype)
        if dtype.kind not in "biu" or cast.astype(cells.dtype).equals(cells):
            return cast
    return cells

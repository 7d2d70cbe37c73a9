"""Reading and typing a million rows, beside `pandas.read_csv` on the same file."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import PYTHON, Row, best, self_timed

ROWS = 1_000_000
TIMED = "import sys, time; {}; start = time.perf_counter(); {}; print(time.perf_counter() - start)"
OURS = TIMED.format("from gatekeeper.data.load import read_real", "read_real(sys.argv[1])")
THEIRS = TIMED.format("import pandas", "pandas.read_csv(sys.argv[1], {})")


def tables() -> Iterator[tuple[str, pd.DataFrame, dict[str, str]]]:
    rng = np.random.default_rng(0)
    labels = {
        f"label{n}": rng.choice([f"kind {k}" for k in range(3 * n + 2)], ROWS) for n in range(8)
    }
    counts = {f"count{n}": rng.integers(0, 10 ** (n + 1), ROWS) for n in range(6)}
    yield "labels and whole numbers", pd.DataFrame(labels | counts), {}
    yield "full-precision numbers", pd.DataFrame(rng.normal(size=(ROWS, 8))).add_prefix("x_"), {}
    export = pd.DataFrame(
        {
            "patient_id": np.char.add("P", rng.choice(10**8, ROWS, replace=False).astype(str)),
            "admitted": np.datetime64("2015-01-01") + rng.integers(0, 3000, ROWS),
            "smoker": rng.choice(["yes", "no", ""], ROWS),
            **{f"lab{n}": rng.lognormal(n, 0.5, ROWS).round(2) for n in range(4)},
            **dict(list(labels.items())[:3]),
        }
    )
    yield "an export with identifiers and dates", export, {}
    yield "the same with semicolons and decimal commas", export, {"sep": ";", "decimal": ","}


def rows(scratch: Path) -> Iterator[Row]:
    path = scratch / "million.csv"
    for kind, table, dialect in tables():
        table.to_csv(path, index=False, **dialect)
        ours, theirs = (
            best(self_timed(PYTHON, "-c", script, path) for _ in range(3))
            for script in (OURS, THEIRS.format(f"**{dialect}"))
        )
        yield Row(f"Read a million rows: {kind}", ours, "pandas.read_csv", theirs)

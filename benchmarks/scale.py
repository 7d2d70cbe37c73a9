"""Large and linked inputs, beside our own time on adult."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import gatekeeper
from benchmarks.checking import ADULT, check
from benchmarks.harness import DATA, Row


def like(source, rows: int, tables: int) -> list[pd.DataFrame]:
    """Distinct rows, made by `cart`."""
    made = gatekeeper.synthesize(source, rows=round(1.5 * rows * tables)).drop_duplicates()
    shuffled = made.sample(rows * tables, random_state=0)
    return [shuffled[start::tables].reset_index(drop=True) for start in range(tables)]


def saved(frames: list[pd.DataFrame], scratch: Path) -> list[Path]:
    paths = [scratch / f"table-{number}.csv" for number in range(len(frames))]
    for frame, path in zip(frames, paths, strict=True):
        frame.to_csv(path, index=False)
    return paths


def nafld_halves(scratch: Path) -> list[Path]:
    folders = [scratch / "even", scratch / "odd"]
    for name in ("patients", "labs", "events"):
        table = pd.read_csv(DATA / f"nafld/{name}.csv.gz").drop(columns="case.id", errors="ignore")
        for rest, folder in enumerate(folders):
            folder.mkdir(exist_ok=True)
            table[table["id"] % 2 == rest].to_csv(folder / f"{name}.csv", index=False)
    return folders


def rows(scratch: Path) -> Iterator[Row]:
    adult = check(scratch, *ADULT)
    yield Row(
        "`check`: nafld, half against half",
        check(scratch, *nafld_halves(scratch), times=2),
        "adult",
        adult,
    )
    tenfold = saved(like(ADULT[0], 244_210, 3), scratch)
    yield Row("`check`: ten times adult", check(scratch, *tenfold, times=1), "adult", adult)

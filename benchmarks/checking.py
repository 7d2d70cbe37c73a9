"""A whole check, with the default policy and a signed PDF, beside mostlyai-qa's report."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.harness import DATA, GATEKEEPER, PYTHON, ROOT, Row, Timing, best, peer, timed

JUDGED = (0, 1, 3)
NEWS = (DATA / "news/observed.csv", DATA / "news/published-as-synthetic.csv")
ADULT = tuple(
    DATA / f"adult/{name}.csv.gz" for name in ("train", "releases/mostly-2024", "holdout")
)
PYTHON_CALL = "import gatekeeper, sys; gatekeeper.check(*sys.argv[1:3], holdout=sys.argv[3])"


def check(scratch: Path, real, release, holdout=None, *options, times: int = 3) -> Timing:
    """The best of several runs, so that the first one's compiling does not count."""
    words = [real, release, *(["--holdout", holdout] if holdout else []), *options]
    folders = (Path(tempfile.mkdtemp(dir=scratch), "dossier") for _ in range(times))
    return best(timed(GATEKEEPER, "check", *words, "--out", f, codes=JUDGED) for f in folders)


def halves(path: Path, scratch: Path) -> tuple[Path, Path]:
    table = pd.read_csv(path).drop(columns="ID", errors="ignore").sample(frac=1, random_state=0)
    paths = (scratch / f"{path.stem}-a.csv", scratch / f"{path.stem}-b.csv")
    for start, half in enumerate(paths):
        table[start::2].to_csv(half, index=False)
    return paths


def rows(scratch: Path) -> Iterator[Row]:
    python = peer("mostlyai-qa", "mostlyai-qa==1.10.11", "torch==2.13.0")
    report = (python, ROOT / "benchmarks/peers/mostlyai_report.py", scratch / "report.html")
    inputs = {
        "news": NEWS,
        "adult": ADULT,
        "bank, half against half": (DATA / "bank/train.csv.gz", DATA / "bank/holdout.csv.gz"),
        "credit, half against half": (DATA / "credit/train.csv.gz", DATA / "credit/holdout.csv.gz"),
        "myocardial (123 columns)": halves(DATA / "myocardial/myocardial.csv", scratch),
    }
    for name, tables in inputs.items():
        # In turns, since a shared machine's speed drifts. The peer takes minutes on myocardial.
        turns = [
            (timed(*report, *tables), check(scratch, *tables, times=2 if turn == 0 else 1))
            for turn in range(1 if "myocardial" in name else 3)
        ]
        theirs, ours = map(best, zip(*turns, strict=True))
        yield Row(f"`check`: {name}", ours, "mostlyai-qa", theirs)
        if tables is ADULT:
            ours = best(timed(PYTHON, "-c", PYTHON_CALL, *ADULT) for _ in range(2))
            yield Row("`gatekeeper.check()`: adult", ours, "mostlyai-qa", theirs, "no PDF")

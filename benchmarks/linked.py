"""`linked` beside SDV's HMA: how long each takes, and how easily its people are told from real."""

from collections.abc import Iterator
from pathlib import Path

import gatekeeper
from benchmarks.harness import GATEKEEPER, Row, peer, timed
from benchmarks.histories import cut, read

PARTS = {"pbc": 1, "nafld": 35}  # HMA fits a model for each person, so it gets a part of nafld


def rows(scratch: Path) -> Iterator[Row]:
    python, script = peer("sdv", "sdv==2.0.0"), Path(__file__).with_name("peers") / "sdv_hma.py"
    for name, parts in PARTS.items():
        source, ours, theirs = (scratch / f"{name}-{part}" for part in ("real", "ours", "theirs"))
        source.mkdir()
        tables = cut(read(name), 0, parts)[0]
        for table, frame in tables.items():
            frame.to_csv(source / f"{table}.csv", index=False)
        timed(GATEKEEPER, "synthesize", source, "--output", scratch / f"{name}-compiling")
        our_time = timed(GATEKEEPER, "synthesize", source, "--output", ours)
        their_time = timed(python, script, source, theirs)
        remark = "; ".join(map(_judged, (source, source), (ours, theirs), ("ours", "HMA")))
        work = f"`linked`: {name}, {len(tables['patients']):,} people"
        yield Row(work, our_time, "SDV's HMA", their_time, remark)


def _judged(source: Path, release: Path, maker: str) -> str:
    result = gatekeeper.check(source, release)
    auc = result.measurements["people.auc"].estimate.value
    return f"{maker}: whole-people AUC {auc:.2f}, {result.verdict}"

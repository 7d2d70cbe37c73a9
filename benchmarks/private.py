"""`aim` beside OpenDP's AIM, with the same public bounds, and its error at several budgets."""

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.harness import DATA, GATEKEEPER, ROOT, Row, peer, timed
from gatekeeper.data.load import read_study
from gatekeeper.model.study import Study
from gatekeeper.plugin.measure import measure
from gatekeeper_plugins.fidelity.marginals import Marginals

PATIENCE = 600  # seconds
TIMED_OUT = 124
FEWER = 6  # columns


def rows(scratch: Path) -> Iterator[Row]:
    for name in ("adult", "credit"):
        table = pd.read_csv(DATA / name / "train.csv.gz")
        yield beside_opendp(f"{name}, first {FEWER} columns", table.iloc[:, :FEWER], scratch)
        yield beside_opendp(name, table, scratch)
        yield from by_budget(name, table, scratch)


def beside_opendp(name: str, table: pd.DataFrame, scratch: Path) -> Row:
    source, schema, domain = written(table, scratch)
    ours, error = synthesized(source, "--schema", schema, "--method", "aim", "--epsilon", 1)
    python, output = peer("opendp", "opendp[mbi]==0.16.0"), scratch / "theirs.csv"
    output.unlink(missing_ok=True)
    script = ROOT / "benchmarks/peers/opendp_aim.py"
    words = "timeout", PATIENCE, python, script, source, domain, output, 1, 1e-9
    theirs = timed(*words, codes=(0, TIMED_OUT))
    other = f"{three_way_error(source, output):.3f}" if output.exists() else "stopped unfinished"
    remark = f"three-way error {error:.3f}; OpenDP's: {other}"
    return Row(f"`aim` at ε = 1: {name}", ours, "OpenDP", theirs, remark)


def by_budget(name: str, table: pd.DataFrame, scratch: Path) -> Iterator[Row]:
    source, schema, _ = written(table, scratch)
    ways = {
        **{
            f"ε = {e}": ("--schema", schema, "--method", "aim", "--epsilon", e)
            for e in (0.5, 4, 10)
        },
        "ε = 1, no schema": ("--method", "aim", "--epsilon", 1),
        "`cart`": (),
    }
    for way, options in ways.items():
        timing, error = synthesized(source, *options)
        yield Row(f"{name}: {way}", timing, remark=f"three-way error {error:.3f}")


def written(table: pd.DataFrame, scratch: Path) -> tuple[Path, Path, Path]:
    """The table, and its ranges and labels as a schema and as JSON. Both take them as public."""
    domain = {
        name: {"bounds": [int(cells.min()), int(cells.max())]}
        if cells.dtype.kind in "if"
        else {"labels": sorted(cells.dropna().unique())}
        for name, cells in table.items()
    }
    source, schema, listed = (scratch / name for name in ("real.csv", "schema.toml", "domain.json"))
    table.to_csv(source, index=False)
    keys = ((name, *pair) for name, own in domain.items() for pair in own.items())
    schema.write_text("\n".join(f'columns."{n}".{key} = {json.dumps(v)}' for n, key, v in keys))
    listed.write_text(json.dumps(domain))
    return source, schema, listed


def synthesized(source: Path, *options: object):
    output = source.with_name("ours.csv")
    output.unlink(missing_ok=True)
    timing = timed(GATEKEEPER, "synthesize", source, "--output", output, *options)
    return timing, three_way_error(source, output)


def three_way_error(source: Path, release: Path) -> float:
    found = measure(Study.of(*read_study(source, release)), [Marginals()]).measurements
    return next(m.estimate.value for m in found if m.measure.name == "marginals.tvd3")

"""Run the benchmarks, or the named ones, and print a Markdown table."""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import DATA

SUITES = (
    "checking",
    "commands",
    "reading",
    "risks",
    "synthesis",
    "linked",
    "private",
    "scale",
    "million",
    "register",
)

chosen = sys.argv[1:] or SUITES
if not set(chosen) <= set(SUITES):
    sys.exit(f"Choose from: {', '.join(SUITES)}.")
if not DATA.is_dir():
    sys.exit("Set GATEKEEPER_BENCHMARK_DATA to the public data's folder: see docs/speed.md.")

print("| Work | Time | Memory | Beside | Ratio | Remark |\n|" + " --- |" * 6)
for suite in chosen:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["GATEKEEPER_HOME"] = str(Path(scratch, "home"))
        for row in import_module(f"benchmarks.{suite}").rows(Path(scratch)):
            print(row, flush=True)

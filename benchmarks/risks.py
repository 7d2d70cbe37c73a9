"""The three risks of Giomi et al.: ours on every person, beside Anonymeter's on 500 targets."""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import DATA, PYTHON, Row, peer, self_timed

PEER_SCRIPT = Path(__file__).parent / "peers" / "anonymeter_risks.py"
CASES = [
    ("adult", "mostly-2024", "occupation"),
    ("adult", "flip10", "occupation"),
    ("shoppers", "bayesian-network", "Month"),
]


def rows(scratch: Path) -> Iterator[Row]:
    anonymeter = peer("anonymeter", "anonymeter==1.1.0")
    self_timed(PYTHON, "-m", __name__, *_arguments(*CASES[-1]))  # fills numba's cache
    for case in CASES:
        ours = self_timed(PYTHON, "-m", __name__, *_arguments(*case))
        theirs = self_timed(anonymeter, PEER_SCRIPT, *_arguments(*case))
        remark = _agreement(json.loads(ours.output), json.loads(theirs.output))
        yield Row(f"three risks, {case[0]}'s {case[1]}", ours, "Anonymeter", theirs, remark)


def _arguments(table: str, release: str, secret: str) -> list[object]:
    parts = ("train", f"releases/{release}", "holdout")
    return [*(DATA / table / f"{part}.csv.gz" for part in parts), secret]


def _agreement(ours: dict[str, list[float]], theirs: dict[str, list[float]]) -> str:
    """Each risk is a value and the two ends of its interval."""
    remarks = []
    for name, (value, low, high) in ours.items():
        other, other_low, other_high = theirs[name]
        overlap = "overlap" if max(low, other_low) <= min(high, other_high) else "DO NOT OVERLAP"
        remarks.append(
            f"{name} {value:.3f} ({low:.3f} to {high:.3f}) against "
            f"{other:.3f} ({other_low:.3f} to {other_high:.3f}), which {overlap}"
        )
    return "; ".join(remarks)


def _measure_ours(train: str, release: str, holdout: str, secret: str) -> None:
    """Both sides are timed from tables in memory and after their imports."""
    import numba  # noqa: F401

    from gatekeeper.data.load import read_study
    from gatekeeper.data.schema import Schema
    from gatekeeper.model.study import Study
    from gatekeeper.plugin.measure import measure
    from gatekeeper_plugins.privacy.attributes import Inference, Linkability, SinglingOut

    schema = Schema.model_validate({"columns": {secret: {"role": "sensitive"}}})
    study = Study.of(*read_study(train, release, holdout, schema=schema))
    start = time.perf_counter()
    found = measure(study, [SinglingOut(), Linkability(), Inference()]).measurements
    seconds = time.perf_counter() - start
    risks = {m.measure.name: [m.estimate.value, m.estimate.low, m.estimate.high] for m in found}
    print(json.dumps(risks), seconds, sep="\n")


if __name__ == "__main__":
    _measure_ours(*sys.argv[1:])

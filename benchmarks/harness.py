"""Time whole processes, ours and peers', and set them side by side."""

import os
import subprocess
import sys
import venv
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("GATEKEEPER_BENCHMARK_DATA", ROOT.parent / "shared" / "data"))
PYTHON = Path(sys.executable)
GATEKEEPER = PYTHON.with_name("gatekeeper")
# A child's peak memory starts at its parent's, so a small process starts the one that is timed.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print("", time.perf_counter() - start, peak, file=sys.stderr)
sys.exit(code)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    output: str = ""


@dataclass(frozen=True)
class Row:
    """`yardstick` names what `theirs` timed: a peer, or other work of ours."""

    work: str
    ours: Timing
    yardstick: str = ""
    theirs: Timing | None = None
    remark: str = ""

    def __str__(self) -> str:
        cells = [self.work, f"{self.ours.seconds:.2f} s", f"{self.ours.megabytes:.0f} MB", "", ""]
        if self.theirs:
            ratio = self.theirs.seconds / self.ours.seconds
            cells[3] = (
                f"{self.yardstick}: {self.theirs.seconds:.2f} s, {self.theirs.megabytes:.0f} MB"
            )
            cells[4] = f"{ratio:.1f}× as fast" if ratio >= 1 else f"{1 / ratio:.1f}× as long"
        return f"| {' | '.join(cells)} | {self.remark} |"


def timed(*command: object, codes: tuple[int, ...] = (0,), cwd: Path | None = None) -> Timing:
    """Wall time and peak memory of a process that must end with one of `codes`."""
    words = [str(word) for word in command]
    stopwatch = [PYTHON, "-c", STOPWATCH, *words]
    run = subprocess.run(stopwatch, capture_output=True, text=True, cwd=cwd)
    if run.returncode not in codes:
        raise RuntimeError(f"{words} ended with {run.returncode}:\n{run.stderr[-2000:]}")
    seconds, peak = map(float, run.stderr.split()[-2:])
    return Timing(seconds, peak / 1024 ** (2 if sys.platform == "darwin" else 1), run.stdout)


def self_timed(*command: object) -> Timing:
    """For a script whose last line of output is the seconds that its work took, imports aside."""
    whole = timed(*command)
    *lines, seconds = whole.output.strip().splitlines()
    return Timing(float(seconds), whole.megabytes, "\n".join(lines))


def best(timings) -> Timing:
    return min(timings, key=lambda timing: timing.seconds)


def peer(name: str, *requirements: str) -> Path:
    """The Python of a peer's own environment, which is made on first use."""
    folder = Path(os.environ.get("GATEKEEPER_BENCHMARK_PEERS", ROOT / ".peers")) / name
    python, ready = folder / "bin" / "python", folder / "ready"
    if not ready.exists() or ready.read_text() != " ".join(requirements):
        venv.create(folder, with_pip=True, clear=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        ready.write_text(" ".join(requirements))
    return python

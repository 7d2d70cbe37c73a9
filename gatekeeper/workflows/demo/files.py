"""Write the files that the demo judges."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

from gatekeeper.data.io.write import write_frame
from gatekeeper.system.files import write_new
from gatekeeper.workflows.demo import appointments, dementia
from gatekeeper.workflows.synthesize import synthesize

HIDDEN_COPIES = 15


@dataclass(frozen=True)
class Example:
    story: str
    release: Path


def free_folder() -> Path:
    names = (f"gatekeeper-demo{f'-{n}' if n > 1 else ''}" for n in count(1))
    return next(path for path in map(Path, names) if not path.exists())


def write_cohort(folder: Path, seed: int) -> tuple[Path, Path, list[Example]]:
    """The source, the holdout and the releases."""
    cohort = dementia.simulate_cohort(2000, seed)
    real, holdout = folder / "cohort.csv", folder / "holdout.csv"
    write_frame(cohort[:1500], real)
    write_frame(cohort[1500:], holdout)
    write_new(folder / "schema.toml", dementia.SCHEMA)
    honest = synthesize(real, schema=folder / "schema.toml", seed=seed)
    assert not isinstance(honest, dict)
    examples = [
        Example("A release made by the synthesizer `cart`.", folder / "honest.csv"),
        Example(
            f"The same release, with {HIDDEN_COPIES} patients hidden in it, each a year older.",
            folder / "leaky.csv",
        ),
    ]
    write_frame(honest, examples[0].release)
    write_frame(
        dementia.hide_copies(honest, cohort[:1500], HIDDEN_COPIES, seed), examples[1].release
    )
    return real, holdout, examples


def write_appointments(folder: Path, seed: int) -> tuple[Path, Path, list[Example]]:
    real, holdout, release = (folder / name for name in ("clinic", "holdout", "synthetic"))
    write_new(folder / "schema.toml", appointments.SCHEMA)
    tables = {
        real: appointments.simulate_appointments(2000, seed),
        holdout: appointments.simulate_appointments(600, seed + 1),
    }
    made = synthesize(tables[real], schema=folder / "schema.toml", seed=seed)
    assert isinstance(made, dict)
    for place, frames in {**tables, release: made}.items():
        for name, frame in frames.items():
            write_frame(frame, place / f"{name}.csv")
    return real, holdout, [Example("A release made by the synthesizer `linked`.", release)]

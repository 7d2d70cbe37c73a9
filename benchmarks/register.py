"""A register of 200,000 people and 20 million events: split, synthesized and checked.

`python -m benchmarks.register 10000` runs a smaller one, and also judges two releases whose
verdicts are known: other people from the same population, and those with 1% of the source's.
"""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from benchmarks.harness import GATEKEEPER, Row, timed

PEOPLE = 200_000
COPIED = 0.01
FIRST_DAY, LAST_DAY = 14_610, 20_088  # 2010 to 2024
CLINICS = ["general", "medicine", "surgery", "emergency", "cardiology", "mental health", "eyes"]
# The median, the spread of the logarithm and the decimals.
TESTS = {
    "haemoglobin": (135, 0.12, 0),
    "creatinine": (80, 0.3, 0),
    "sodium": (140, 0.02, 0),
    "potassium": (4.2, 0.1, 1),
    "glucose": (5.8, 0.25, 1),
    "cholesterol": (5.0, 0.2, 1),
    "crp": (6, 1.1, 1),
    "alt": (25, 0.5, 0),
    "hba1c": (40, 0.2, 0),
    "tsh": (1.8, 0.6, 2),
}
DIAGNOSES = [f"{letter}{n // 10:02}.{n % 10}" for letter in "EFIJKM" for n in range(0, 1000, 4)]
DRUGS = [
    f"{letter}{n:02}A{kind}01" for letter in "ABCJN" for n in range(1, 11) for kind in "ABCDEF"
]

Register = dict[str, pa.Table]


def register(people: int, seed: int) -> Register:
    """People, with about 25 visits, 50 results and 25 prescriptions each. A few have thousands."""
    rng = np.random.default_rng(seed)
    ids = (seed + 1) * 10_000_000 + rng.choice(10_000_000, people, replace=False)
    age, is_male = rng.uniform(18, 85, people), rng.random(people) < 0.49
    frailty = 0.8 * rng.normal(size=people) + (age - 50) / 35
    joined = rng.integers(FIRST_DAY, LAST_DAY - 730, people)

    use = np.exp(frailty)
    visits = 1 + rng.poisson(24 * use / use.mean())
    who = np.repeat(np.arange(people), visits)
    day = joined[who] + (rng.random(len(who)) * (LAST_DAY - joined[who])).astype(int)
    day = day[np.lexsort((day, who))]
    diagnosis = _habitual(rng, who, len(DIAGNOSES))
    clinic = np.where(rng.random(len(who)) < 0.5, 0, diagnosis % len(CLINICS))

    ordered = rng.random((len(who), len(TESTS))) < np.linspace(0.8, 0.2, len(TESTS))
    tested, test = np.nonzero(ordered & (rng.random((len(who), 1)) < 0.4))
    median, spread, decimals = np.array(list(TESTS.values())).T[:, test]
    level = 0.7 * rng.normal(size=(people, len(TESTS))) + 0.3 * frailty[:, None]
    value = median * np.exp(spread * (level[who[tested], test] + 0.6 * rng.normal(size=len(test))))

    treated = np.repeat(np.arange(len(who)), rng.poisson(1, len(who)))
    drug = _habitual(rng, who[treated], len(DRUGS))
    return {
        "patients": pa.table(
            {
                "patient_id": ids,
                "sex": _labels(["F", "M"], is_male.astype(int)),
                "birth_date": _dates(FIRST_DAY - 365.25 * age),
                "registered": _dates(joined),
                "region": _labels([f"region {c}" for c in "ABCDEFGHIJKL"], _zipf(rng, 12, people)),
                "smoker": _labels(["no", "yes"], (frailty + rng.normal(size=people) > 1) * 1),
                "bmi": (26 * np.exp(0.04 * frailty + rng.normal(0, 0.15, people))).round(1),
            }
        ),
        "visits": pa.table(
            {
                "patient_id": ids[who],
                "date": _dates(day),
                "clinic": _labels(CLINICS, clinic),
                "diagnosis": _labels(DIAGNOSES, diagnosis),
                "cost": np.exp(4 + 0.3 * clinic + rng.normal(0, 0.5, len(who))).round(2),
            }
        ),
        "labs": pa.table(
            {
                "patient_id": ids[who[tested]],
                "date": _dates(day[tested]),
                "test": _labels(list(TESTS), test),
                "value": (value * 10**decimals).round() / 10**decimals,
            }
        ),
        "prescriptions": pa.table(
            {
                "patient_id": ids[who[treated]],
                "date": _dates(day[treated]),
                "drug": _labels(DRUGS, drug),
                "dose": np.array([5, 10, 20, 50, 100, 500])[drug % 5 + _zipf(rng, 2, len(drug))],
                "days": np.array([28, 56, 7, 84, 14])[_zipf(rng, 5, len(drug))],
            }
        ),
    }


def _zipf(rng: np.random.Generator, kinds: int, size) -> np.ndarray:
    weights = 1 / np.arange(1, kinds + 1)
    return rng.choice(kinds, size, p=weights / weights.sum())


def _habitual(rng: np.random.Generator, who: np.ndarray, kinds: int) -> np.ndarray:
    """Codes, of which half are among the person's usual three."""
    usual = _zipf(rng, kinds, (who.max() + 1, 3))[who, rng.integers(3, size=len(who))]
    return np.where(rng.random(len(who)) < 0.5, usual, _zipf(rng, kinds, len(who)))


def _labels(names: list[str], codes: np.ndarray) -> pa.Array:
    return pa.array(names).take(codes)


def _dates(days: np.ndarray) -> pa.Array:
    return pa.array(days.astype(np.int32), pa.date32())


def saved(tables: Register, folder: Path) -> Path:
    folder.mkdir()
    for name, table in tables.items():
        csv.write_csv(table, folder / f"{name}.csv", csv.WriteOptions(quoting_style="none"))
    return folder


def with_copies(release: Register, source: Path) -> Register:
    """The release, with some of its people replaced by the source's under the same new ids."""
    real = {name: csv.read_csv(source / f"{name}.csv") for name in release}
    count = round(COPIED * len(real["patients"]))
    copied, replaced = (each["patients"]["patient_id"][:count] for each in (real, release))
    mixed = {}
    for name, table in release.items():
        ids = replaced.take(pc.index_in(real[name]["patient_id"], copied))
        copies = real[name].set_column(0, "patient_id", ids).filter(ids.is_valid())
        others = table.filter(pc.invert(pc.is_in(table["patient_id"], replaced)))
        mixed[name] = pa.concat_tables([copies, others])
    return mixed


def checked(work: str, scratch: Path, release: Path) -> Row:
    dossier = ("--out", scratch / f"dossier-{release.name}")
    inputs = (scratch / "train", release, "--holdout", scratch / "holdout")
    timing = timed(GATEKEEPER, "check", *inputs, *dossier, "--json", codes=(0, 1, 3))
    return Row(f"`check`: {work}", timing, remark=json.loads(timing.output)["verdict"])


def rows(scratch: Path, people: int = PEOPLE) -> Iterator[Row]:
    tables = register(people, seed=0)
    events = sum(map(len, tables.values())) - people
    source, train, release = saved(tables, scratch / "all"), scratch / "train", scratch / "release"
    del tables
    split = timed(GATEKEEPER, "split", source, "--train", train, "--holdout", scratch / "holdout")
    yield Row(f"`split`: {people:,} people and {events:,} events", split)
    made = timed(GATEKEEPER, "synthesize", train, "--output", release)
    yield Row("`synthesize`: four fifths of them", made)
    yield checked("that release", scratch, release)


def controls(scratch: Path, people: int) -> Iterator[Row]:
    """After `rows`. The first should pass and the second fail."""
    others = register(people * 4 // 5, seed=1)
    unseen = saved(others, scratch / "unseen")
    leaky = saved(with_copies(others, scratch / "train"), scratch / "leaky")
    del others
    cases = {"as many other people": unseen, f"those, with {COPIED:.0%} copied": leaky}
    for work, release in cases.items():
        # A ledger of its own, or the releases that passed would be attacked together with it.
        os.environ["GATEKEEPER_HOME"] = str(scratch / f"home-{release.name}")
        yield checked(work, scratch, release)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GATEKEEPER_HOME"] = str(Path(folder, "home"))
        for suite in (rows, controls):
            for row in suite(Path(folder), int(sys.argv[1]) if sys.argv[1:] else PEOPLE):
                print(row, flush=True)

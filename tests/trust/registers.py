"""Tiny tables, a light policy and small templates, for tests that run whole commands."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from gatekeeper.policy.model import Policy
from tests.trust.parties import TEMPLATES

# It knows no rule of the ledger's. It fails on privacy given a holdout that `split` did not make.
LIGHT = """
[rules.attempts]
measure = "attempts.count"
fail = { above = 1000 }

[rules.set-aside]
measure = "attempts.holdout_set_aside"
fail = { below = 1 }
"""
APPROVED = LIGHT + '[approvals]\nroles = ["privacy-officer"]\n'
ADDING_UP = (
    LIGHT
    + """
[rules.earlier-releases]
measure = "membership.with_earlier_releases"
fail = { above = 0.05, significant = true }
waivable = "inconclusive"
"""
)
ANY_POLICY = Policy(name="any", rules={"a": {"measure": "attempts.count", "fail": {"above": 99}}})
WARDS = ["North", "South", "Süd, annexe"]


def patients(seed, people=200):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.integers(18, 95, people),
            "ward": rng.choice(WARDS, people),
            "weight": rng.normal(78, 14, people).round(1),
            "creatinine": np.where(
                rng.random(people) < 0.1, np.nan, rng.lognormal(4.4, 0.3, people).round(2)
            ),
            "smoker": rng.choice(["yes", "no"], people),
            "admitted": pd.to_datetime(rng.integers(18_000, 19_000, people), unit="D"),
        }
    )


def save(frame, path, **options):
    path = Path(path)
    if path.suffix == ".parquet":
        frame.to_parquet(path)
    elif path.suffix == ".xlsx":
        frame.to_excel(path, index=False)
    else:
        frame.to_csv(path, **{"index": False} | options)
    return path


# Each writes the same people again, or some of them, as a custodian might.
RESAVED = {
    "crlf.csv": lambda frame, path: save(frame, path, lineterminator="\r\n"),
    "shuffled.csv": lambda frame, path: save(frame.sample(frac=1, random_state=0), path),
    "numbered.tsv": lambda frame, path: save(
        frame[frame.columns[::-1]], path, sep="\t", index=True
    ),
    "single.parquet": lambda frame, path: save(frame.astype({"weight": "float32"}), path),
    "book.xlsx": save,
    "part.csv": lambda frame, path: save(frame[: len(frame) // 2], path),
    "narrow.csv": lambda frame, path: save(frame.drop(columns=["ward", "admitted"]), path),
    "narrow-part.csv": lambda frame, path: save(frame[::2].drop(columns="age"), path),
}


def small_templates(folder):
    folder.mkdir()
    for name in ("dossier.html", "scoreboard.html", "certificate.html"):
        shutil.copy(TEMPLATES / "small.html", folder / name)
    return folder

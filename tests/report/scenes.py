"""Results made to order: a stand-in metric gives whatever findings a test names."""

import math
import subprocess
from datetime import UTC, datetime
from functools import cache

import numpy as np
import pandas as pd

from gatekeeper.data.load import read_study
from gatekeeper.exhibits import ColumnProfiles
from gatekeeper.model.record import Particulars
from gatekeeper.model.result import Result
from gatekeeper.model.study import Study
from gatekeeper.plugin import DatasetMetric, Group, Measure, Measurement, Unavailable, Unit
from gatekeeper.plugin.measure import measure
from gatekeeper.plugin.registry import installed
from gatekeeper.policy.decide import decide
from gatekeeper.policy.load import load_policy
from gatekeeper.policy.model import Policy
from gatekeeper.report.disclosure import disclose

NOW = datetime(2030, 5, 6, tzinfo=UTC)
COPIED = Measure(
    "copied",
    "People copied",
    "People with a copy.",
    Group.PRIVACY,
    "lower",
    (0, math.inf),
    Unit.PEOPLE,
    breach="Rows are copies.",
    advice="Stop copying.",
)
RATE = Measure("rate", "People found", "Those found.", Group.PRIVACY, "lower", unit=Unit.SHARE)
GAP = Measure("gap", "Gap", "A distance.", Group.FIDELITY, "lower", breach="Columns differ.")
CAPTION = {"title": "A chart", "how_to_read": "Look at it.", "group": Group.FIDELITY}


@cache
def fidelity_policy():
    """Every built-in measurement that is a formula of the two tables."""
    standard = load_policy("standard", installed())
    rules = {name: standard.rules[name] for name in ("distributions", "categories", "blanks")}
    more = ("descriptives", "correlation", "marginals", "fidelity")
    return standard.model_copy(update={"rules": rules, "also_measure": more})


def cohort(people=400, seed=0):
    rng = np.random.default_rng(seed)
    age = rng.normal(60, 12, people).round()
    return pd.DataFrame(
        {
            "age": age,
            "weight": (rng.normal(50, 9, people) + age / 2).round(1),
            "ward": rng.choice(["North", "South", "East"], people, p=[0.5, 0.3, 0.2]),
            "died": (rng.random(people) < age / 200).astype(int),
        }
    )


def result(*findings, real=None, release=None, schema=None, waivers=(), is_costly=False, **policy):
    """A finding may be a function of the study. Each measure fails above 0.5, unless told."""
    real = cohort() if real is None else real
    study = Study.of(*read_study(real, real if release is None else release, schema=schema))

    def given(study):
        return [finding(study) if callable(finding) else finding for finding in findings]

    declared = {f.measure: None for f in given(study) if isinstance(f, Measurement | Unavailable)}

    class Given(DatasetMetric):
        """Hands over the findings."""

        name = "given"
        measures = tuple(declared)
        costly = is_costly

        def measure(self, study):
            return given(study)

    rules = {m.name: {"measure": m.name, "fail": {"above": 0.5}} for m in declared}
    policy = Policy(**{"name": "trial", "rules": rules, **policy})
    found = measure(study, [Given()])
    decision = decide(policy, found.measurements, waivers, NOW, study.release.unexamined)
    return Result(study, policy, [Given()], found, decision, NOW, Particulars())


def disclosed(*findings, **options):
    return disclose(result(*findings, **options))


def profiles(study):
    real = study.real.root
    return ColumnProfiles(**CAPTION, real=real, release=study.release.root, columns=real.features)


def pages_of(pdf):
    text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True)
    return [" ".join(page.split()) for page in text.stdout.decode().split("\f")[:-1]]

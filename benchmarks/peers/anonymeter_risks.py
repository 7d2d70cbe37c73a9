"""Anonymeter's three risks, on all cores, with the attacks set up as Gatekeeper's are."""

import json
import sys
import time

import numpy as np
import pandas as pd
from anonymeter.evaluators import InferenceEvaluator, LinkabilityEvaluator, SinglingOutEvaluator

*paths, secret = sys.argv[1:]
train, release, holdout = map(pd.read_csv, paths)
tables = {"ori": train, "syn": release, "control": holdout, "n_attacks": 500}
columns = list(train.columns)
halves, known = (columns[::2], columns[1::2]), [name for name in columns if name != secret]

np.random.seed(0)  # noqa: NPY002 (Anonymeter draws its targets from the global generator)
start = time.perf_counter()
attacks = {
    "singling_out.risk": SinglingOutEvaluator(**tables, n_cols=3, seed=0).evaluate(),
    "linkability.risk": LinkabilityEvaluator(**tables, aux_cols=halves, n_neighbors=10).evaluate(
        -1
    ),
    "inference.risk": InferenceEvaluator(**tables, aux_cols=known, secret=secret).evaluate(-1),
}
risks = {name: attack.risk() for name, attack in attacks.items()}
seconds = time.perf_counter() - start
print(json.dumps({name: [r.value, *r.ci] for name, r in risks.items()}), seconds, sep="\n")

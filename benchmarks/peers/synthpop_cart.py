"""SOURCE OUTPUT: sequential CART by py-synthpop or python-synthpop, which share a module name.

The last line is the seconds taken, imports aside.
"""

import sys
import time

import pandas as pd
import synthpop
from synthpop.method import CARTMethod


def by_py_synthpop(real, labelled):
    types = {c: "int" if real[c].dtype.kind == "i" else "float" for c in real}
    types |= dict.fromkeys(labelled, "category")
    model = synthpop.Synthpop(seed=0)
    model.fit(real.astype(types), types)
    return model.generate(len(real))


def by_python_synthpop(real, labelled):
    # Its own preprocessing fails on a column of ten labels or more, so it is given their numbers.
    labels = {c: pd.Categorical(real[c]) for c in labelled}
    types = {c: "categorical" if c in labels else "numerical" for c in real}
    model = CARTMethod(types, random_state=0)
    model.fit(real.assign(**{c: cells.codes for c, cells in labels.items()}))
    made = model.sample(len(real))
    return made.assign(**{c: labels[c].categories[made[c].astype(int)] for c in labels})


start = time.perf_counter()
real = pd.read_csv(sys.argv[1])
synthesize = by_py_synthpop if hasattr(synthpop, "Synthpop") else by_python_synthpop
synthesize(real, list(real.select_dtypes(exclude="number"))).to_csv(sys.argv[2], index=False)
print(time.perf_counter() - start)

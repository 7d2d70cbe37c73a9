import numpy as np
import pandas as pd

from gatekeeper.data.load import read_real
from gatekeeper_plugins.fidelity.correlation import associations


def test_an_outlier_with_a_rare_postcode_is_no_association():
    def table(seed):
        rng = np.random.default_rng(seed)
        codes = {f"zip {k}": rng.integers(10_000, 19_000, 400) for k in range(8)}
        return pd.DataFrame(codes | {f"level {k}": rng.lognormal(0, 1, 400) for k in range(8)})

    tables = (read_real(table(seed)).root for seed in range(15))
    assert not any(associations(real, real, 0).clear().any() for real in tables)

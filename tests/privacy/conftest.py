import numpy as np
import pytest

import gatekeeper
from benchmarks.leaks.tables import divided, patients


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(scope="session")
def parts():
    rng = np.random.default_rng(7)
    return divided(patients(rng, 2400), rng, 1000)


@pytest.fixture(scope="session")
def check():
    return lambda *tables, **options: gatekeeper.check(*tables, policy="privacy", **options)

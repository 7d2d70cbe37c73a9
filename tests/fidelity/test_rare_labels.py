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


def test_a_persons_own_postcode_is_no_association_however_many_visits_they_have():
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"patient_id": np.arange(150) + 1000, "age": rng.integers(18, 90, 150)})
    people["district"] = [f"district {number}" for number in rng.integers(400, size=150)]
    visits = people.loc[people.index.repeat(rng.geometric(1 / 12, 150))]
    real = read_real(visits.assign(pulse=rng.normal(70, 9, len(visits)).round())).root
    assert real.people == 150
    assert "district" in real.categorical
    assert not associations(real, real, 0).clear().any()


def test_two_flags_of_one_person_are_no_association_whoever_that_is():
    for person in range(64):
        flag = (np.arange(64) == person).astype(int)
        real = read_real(pd.DataFrame({"stroke": flag, "sepsis": flag})).root
        assert not associations(real, real, 0).clear().any()

import pandas as pd
import pytest

from gatekeeper.model.measurement import Lack
from gatekeeper_plugins.privacy.attributes import Uniques


def keys(*names):
    return {name: {"role": "quasi-identifier"} for name in names}


def test_a_worked_example(measured):
    def rows(towns, illnesses):
        return pd.DataFrame({"town": list(towns), "illness": list(illnesses)})

    real, release = rows("aabcde", "xyxxyx"), rows("aabccd", "xxxxyx")
    columns = {"town": {"role": "quasi-identifier", "type": "category"}}
    found = measured(Uniques(), real, release, rows("abzz", "xyxx"), columns=columns)
    replicated, disco = (m.estimate for m in found.values())
    assert (replicated.people, replicated.out_of, replicated.reference) == (2, 6, 0)  # b and d
    assert (disco.people, disco.out_of, disco.reference) == (2, 6, 0.25)  # the first a, and b


def test_the_figures_of_synthpops_vignette(measured, shared):
    survey = shared / "data/sd2011/sd2011.csv"
    found = measured(Uniques(), survey, survey, columns=keys("sex", "age", "region", "placesize"))
    assert found["identity.replicated_uniques"].estimate.value == pytest.approx(0.4838)
    assert found["attribute.disco"].by["depress"].value == pytest.approx(0.533)


def test_without_quasi_identifiers_there_is_nothing_to_look_up(measured, people):
    found = measured(Uniques(), people(50, 0), people(50, 1))
    assert [m.lack for m in found.values()] == [Lack.SUBJECT] * 2

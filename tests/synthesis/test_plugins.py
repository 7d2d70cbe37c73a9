"""What the engine does for a synthesizer that takes no care of its own."""

import numpy as np
import pandas as pd
import pytest

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.io.write import to_frame
from gatekeeper.data.load import read_real
from gatekeeper.errors import PluginError
from gatekeeper.plugin import Synthesizer
from gatekeeper.workflows.synthesize import make_release
from tests.synthesis.tables import schema, survey
from tests.synthesis.test_constraints import hours, stays


def release(real, output=lambda real: real, declared=None):
    class Careless(Synthesizer):
        name = "careless"
        linked = True

        def synthesize(self, real, people, rng):
            return output(real)

    made = make_release(read_real(real, declared), Careless(), None, 0)
    frames = {name: to_frame(table) for name, table in made.tables.items()}
    return frames if len(frames) > 1 else frames[made.root.name]


def test_rare_values_identifiers_and_free_text_do_not_get_through():
    real = survey(600).assign(
        patient_id=[f"P{n:05}" for n in range(600)],
        note=[f"Seen on ward {n}, where the patient spoke of neighbour {n}." for n in range(600)],
    )
    real.loc[0, ["band", "income"]] = ["Zyxwardia", 9e9]
    made = release(real)
    assert set(made["band"]) == {"Young", "Middle", "Old"}
    assert made["income"].isin(real.loc[real["income"] > 0, "income"]).mean() < 0.02
    assert made["income"].max() < 1e5
    assert made["weight"].corr(real["weight"]) > 0.98
    assert made["note"].isna().all()
    assert made["patient_id"].is_unique
    assert not made["patient_id"].str.upper().isin(real["patient_id"]).any()


def test_its_rows_are_made_to_keep_the_constraints():
    real = survey(600)
    rules = [{"when": "smokes == 'NO'", "then": "cigarettes == -8"}, {"then": "weight < height"}]
    theirs = real.assign(cigarettes=7, height=real["height"].where(real["age"] < 80, 60))
    theirs["weight"] = theirs["weight"].where(real["age"] < 80, 999)
    declared = schema(constraints=[*rules, {"when": "age > 70", "then": "weight < 75"}])
    made = release(real, lambda _: read_real(theirs), declared)
    assert ((made["smokes"] == "NO") == (made["cigarettes"] == -8)).all()
    assert (made.loc[made["age"] > 70, "weight"] < 75).all()
    assert (made["age"] > 70).mean() == pytest.approx((real["age"] > 70).mean(), abs=0.02)


def test_labels_that_it_numbers_otherwise_or_makes_up_stay_what_they_are():
    real = survey(300)[["age", "band"]]
    theirs = real.assign(band=real["band"].replace({"Middle": "Adult"}))
    assert release(real, lambda _: read_real(theirs))["band"].tolist() == theirs["band"].tolist()


def test_its_spans_survive_the_protection_of_its_dates():
    real = stays()
    made = release(real)
    assert not made["time_in"].isin(real["time_in"]).mean() > 0.02
    assert hours(made).corr(hours(real)) > 0.95


def test_linked_tables_stay_linked_under_fresh_keys():
    people = survey(200)[["age", "smokes"]].assign(patient_id=np.arange(200) * 7 + 1_000_000)
    visits = pd.DataFrame({"patient_id": people["patient_id"].repeat(np.arange(200) % 3 + 1)})
    made = release({"people": people, "visits": visits.assign(pulse=np.arange(len(visits)) % 30)})
    assert not made["people"]["patient_id"].astype(int).isin(people["patient_id"]).any()
    counts = made["visits"]["patient_id"].value_counts()[made["people"]["patient_id"]]
    assert counts.tolist() == (np.arange(200) % 3 + 1).tolist()


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (lambda real: real.root.select(["age"]), "left out the column 'band'"),
        (lambda real: read_real(survey(50).assign(band=np.arange(50) / 7)).root, "another type"),
    ],
)
def test_a_broken_one_is_named(output, message):
    with pytest.raises(PluginError, match=f"'careless' .*{message}"):
        release(survey(50), lambda real: Dataset({real.root.name: output(real)}))

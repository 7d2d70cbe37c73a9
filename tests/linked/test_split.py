import numpy as np
import pandas as pd
import pytest

from gatekeeper.data.load import real_sheets, typed_real
from gatekeeper.data.schema import Schema
from gatekeeper.data.split import draw
from tests.linked import exports


def held(source, seed=0):
    read = real_sheets(source, Schema(), None)
    real = typed_real(read, Schema())
    return draw(read, real, 0.2, seed)[1].rows[real.root.name]


@pytest.mark.parametrize("shape", ["numbered", "unnumbered", "linked", "long"])
def test_a_person_stays_on_their_side_as_others_join(shape):
    tables = exports.practice(2400)

    def sides(people):
        visits = tables["visits"][tables["visits"].patient_id.isin(people.patient_id)]
        source = {
            "numbered": people,
            "unnumbered": people.drop(columns="patient_id").assign(index=range(len(people))),
            "linked": {"patients": people, "visits": visits},
            "long": visits,
        }[shape]
        ids = (visits if shape == "long" else people).patient_id
        return pd.Series(held(source), ids).groupby(level=0).mean()

    # Without a number, two people who are alike are told apart by their order.
    everyone = tables["patients"].drop_duplicates(["age", "sex", "weight"])
    january = sides(everyone.sample(2000, random_state=0))
    later = everyone.astype({"age": float}) if shape == "unnumbered" else everyone.assign(age=50)
    february = sides(later.sample(frac=1, random_state=1))
    assert set(february) == {0, 1}
    assert february.mean() == pytest.approx(0.2, abs=0.03)
    assert february[january.index].equals(january)


def test_sides_are_the_same_in_every_release_of_gatekeeper():
    people = exports.practice(30)["patients"]
    assert np.flatnonzero(held(people)).tolist() == [9, 10, 13, 18, 19, 24, 25]
    unnumbered = pd.DataFrame({"x": np.arange(30) / 4, "y": "a"})
    assert np.flatnonzero(held(unnumbered)).tolist() == [4, 6, 7, 11, 14, 16, 22, 28]


def test_equal_rows_part_like_any_others():
    assert held(pd.DataFrame({"x": [1.5] * 2000, "y": "a"})).mean() == pytest.approx(0.2, abs=0.03)


def test_no_one_is_on_both_sides_and_lookup_tables_are(cli, tmp_path):
    tables = exports.with_blank_visits() | {"clinics": exports.with_clinics()["clinics"]}
    tables |= {name: exports.with_addresses()[name] for name in ("patients", "addresses")}
    real = exports.saved(tables, tmp_path / "real")
    assert cli("split", real, "--train", "a", "--holdout", "b").exit_code == 0
    parts = [{n: pd.read_csv(f"{part}/{n}.csv") for n in tables} for part in "ab"]
    assert sum(len(part["labs"]) for part in parts) == len(tables["labs"])
    for part in parts:
        assert part["labs"].patient_id.dropna().isin(part["patients"].patient_id).all()
        assert part["labs"].visit_id.dropna().isin(part["visits"].visit_id).all()
        assert set(part["addresses"].address_id) == set(part["patients"].address_id)
        assert part["clinics"].equals(pd.read_csv(real / "clinics.csv"))

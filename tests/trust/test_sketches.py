import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gatekeeper
from gatekeeper.data.load import read_like, read_real
from gatekeeper.trust.ledger.recording import record_split
from gatekeeper.trust.ledger.row_hashes import PRIME, erasure_weights, hashed
from gatekeeper.workflows.demo.appointments import simulate_appointments
from tests.trust.parties import says
from tests.trust.registers import ANY_POLICY, patients


def outcomes(real, release):
    return gatekeeper.check(real, release, policy=ANY_POLICY).outcomes


def split(train, holdout):
    source = read_real(train)
    record_split(source, read_like(holdout, source))


@settings(max_examples=20)
@given(st.sets(st.integers(1, 6), min_size=1, max_size=4))
def test_syndromes_give_the_hash_of_the_columns_that_are_left(dropped):
    (table,) = hashed(read_real(patients(0, 30)), b"secret").values()
    syndromes, weights = table.syndromes(np.arange(30), 5), erasure_weights(sorted(dropped))
    left = {
        sum(w * int(s) for w, s in zip(weights, row, strict=False)) % PRIME for row in syndromes
    }
    assert left == set(table.counts(list(table.columns), sorted(dropped)).values.tolist())


def test_a_hash_depends_on_the_secret_and_not_on_how_a_column_was_typed():
    frame = pd.DataFrame({"stage": [1, 2, 3, None] * 9, "Dose mg": np.arange(36) / 3})
    as_labels = {"columns": {"stage": {"type": "category"}}}
    as_numbers = {"columns": {"stage": {"type": "number"}}}

    def rows(frame, schema, secret=b"secret"):
        return hashed(read_real(frame, schema), secret)["table"].rows

    assert (rows(frame, as_labels) == rows(frame.rename(columns=str.lower), as_numbers)).all()
    assert not np.isin(rows(frame, as_labels), rows(frame, as_labels, b"another")).any()
    # Stored sketches depend on this very value.
    assert rows(frame, as_labels)[0] == 10716728512130866035


def survey(rng, people, questions):
    """Answers that go together, as a few kinds of people give them."""
    kind = rng.integers(0, 3, (people, 1))
    answers = np.where(
        rng.random((people, questions)) < 0.6, kind, rng.integers(0, 4, (people, questions))
    )
    return pd.DataFrame(np.array(list("abcd"))[answers]).add_prefix("question ")


@pytest.mark.parametrize("questions", [2, 4, 6, 9])
def test_honest_releases_of_a_small_categorical_table_repeat_real_rows_and_pass(questions):
    rng = np.random.default_rng(questions)
    train, holdout = survey(rng, 1500, questions), survey(rng, 500, questions)
    split(train, holdout)
    fresh = survey(rng, 1500, questions)
    assert len(fresh.merge(holdout.drop_duplicates())) > 20
    unseen = fresh.merge(train.drop_duplicates(), how="left", indicator=True)
    releases = [
        fresh,
        fresh.iloc[:, 1:],
        train.apply(lambda column: rng.permutation(column.to_numpy())),
        pd.concat([fresh[:20], fresh[(unseen["_merge"] == "left_only").to_numpy()]]),
    ]
    assert not any("known-real" in outcomes(train, release) for release in releases)
    assert "known-real" in outcomes(train, holdout[::-1])
    assert questions < 6 or "known-real" in outcomes(train, holdout[:400])


def test_one_real_table_among_linked_ones_is_found():
    train, holdout, fresh = (simulate_appointments(200, seed) for seed in range(3))
    split(train, holdout)
    assert "known-real" not in outcomes(train, fresh)
    assert "known-real" in outcomes(train, fresh | {"appointments": holdout["appointments"]})


def test_the_home_holds_no_cell_and_no_name_of_a_column(home):
    split(patients(0), patients(1))
    stored = b"".join(file.read_bytes() for file in home.iterdir() if file.name != "key.pem")
    weight = patients(0)["weight"][0]
    for text in (b"annexe", b"creatinine", weight.tobytes(), np.float32(weight).tobytes() * 2):
        assert text not in stored


@pytest.mark.parametrize("change", ["DELETE FROM sketches", "UPDATE sketches SET content = x'00'"])
def test_a_lost_or_altered_sketch_is_damage_and_clears_nothing(cli, home, change):
    split(patients(0), patients(1))
    with closing(sqlite3.connect(home / "ledger.sqlite")) as connection:
        connection.executescript(change)
    says(cli("ledger", "verify"), 4, "sketch")
    with pytest.raises(gatekeeper.GatekeeperError, match="does not verify"):
        outcomes(patients(0), patients(1)[:100])

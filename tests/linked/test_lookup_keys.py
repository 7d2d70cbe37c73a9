"""Doctors and clinics of which most see only a few patients."""

import numpy as np
import pandas as pd
import pytest

import gatekeeper

DOCTORS = pd.DataFrame({"doctor_id": np.arange(7000, 7400), "clinic_id": np.arange(400) // 2 + 1})
CLINICS = pd.DataFrame({"clinic_id": np.arange(1, 201), "beds": np.arange(200) % 30})


def export(seed):
    """No one has seen the last hundred doctors."""
    rng = np.random.default_rng(seed)
    ids = seed * 10_000 + np.arange(300)
    usual = np.where(rng.random(300) < 0.2, 0, rng.integers(1, 300, 300))
    who = np.repeat(np.arange(300), rng.integers(2, 6, 300))
    visits = DOCTORS.loc[usual[who]].assign(
        patient_id=ids[who],
        date=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, len(who)), "D"),
        pulse=rng.normal(75, 12, len(who)).round(),
    )
    patients = pd.DataFrame({"patient_id": ids, "age": rng.integers(18, 90, 300)})
    return {"patients": patients, "visits": visits, "doctors": DOCTORS, "clinics": CLINICS}


@pytest.fixture(scope="module")
def release():
    return gatekeeper.synthesize(export(1))


def test_a_rare_doctor_is_any_doctor_of_the_rows_clinic(release):
    visits = release["visits"]
    assert len(visits.merge(DOCTORS)) == len(visits)
    doctors = visits.drop_duplicates(["patient_id", "doctor_id"])["doctor_id"]
    assert (doctors == 7000).mean() == pytest.approx(0.2, abs=0.08)
    assert (doctors[doctors != 7000] >= 7300).mean() == pytest.approx(0.25, abs=0.08)
    assert len(doctors) < 1.2 * 300


def test_our_release_is_faithful_and_one_with_a_single_doctor_is_not(release):
    outcomes = gatekeeper.check(export(1), release).outcomes
    rules = ("categories", "discriminator", "transitions", "whole-people", "orphans")
    assert {outcomes[rule] for rule in rules} == {"pass"}
    crowded = release | {"visits": release["visits"].assign(doctor_id=7000, clinic_id=1)}
    assert gatekeeper.check(export(1), crowded).outcomes["categories"] == "fail"

"""Whole exports through the synthesizer and the gate. Keys and dates are checked with pandas."""

import numpy as np
import pandas as pd
import pytest

import gatekeeper
from gatekeeper.data.load import read_real
from gatekeeper.data.orderings import orderings
from gatekeeper_plugins.synthesizers.linked import synthesizer
from tests.linked import exports
from tests.linked.clinics import checked, stopped


def joins(child, parent, on):
    return len(child.dropna(subset=on).merge(parent, on=on)) == len(child.dropna(subset=on))


def test_a_second_key_hands_out_no_real_id():
    ids = np.random.default_rng(0).choice(np.arange(1_000_000, 9_999_999), 300, replace=False)
    real, unseen = exports.practice(ids=ids), exports.practice(seed=2)
    for tables in (real, unseen):
        tables["visits"]["partner_id"] = np.resize(ids[::-1], len(tables["visits"]))
    release = gatekeeper.synthesize(real)
    assert not release["visits"].partner_id.isin(ids).any()
    assert release["visits"].partner_id.isin(release["patients"].patient_id).all()
    assert gatekeeper.check(real, unseen, policy="privacy").outcomes["identifiers"] == "fail"


def test_a_lookup_table_is_not_taken_for_people_and_goes_through_unchanged():
    real = exports.with_clinics()
    assert gatekeeper.check(real, exports.with_clinics(2)).verdict == "pass"
    release = gatekeeper.synthesize(real)
    assert release["clinics"].equals(real["clinics"])
    assert joins(release["patients"], real["clinics"], ["clinic_id"])
    release["patients"]["clinic_id"] += 20
    assert "orphans" in stopped(checked(real, release))


def test_a_composite_key_is_kept_and_judged():
    real, key = exports.with_composite_key(), ["patient_id", "visit_no"]
    release = gatekeeper.synthesize(real)
    assert joins(release["labs"], release["visits"], key)
    assert not stopped(checked(real, release))
    release["labs"]["visit_no"] = release["labs"].visit_no.sample(frac=1, random_state=0).array
    assert "orphans" in stopped(checked(real, release))


def test_a_result_may_lack_a_visit_but_not_name_another_persons():
    real, unseen = exports.with_blank_visits(), exports.with_blank_visits(2)
    assert not stopped(checked(real, unseen))
    unseen["labs"].loc[2, "patient_id"] = unseen["labs"].patient_id[3]
    assert stopped(checked(real, unseen)) == {"orphans"}


def test_a_hospitals_export_keeps_its_keys_and_its_times():
    real = exports.hospital()
    release = gatekeeper.synthesize(real)
    stays = release["admissions"].merge(release["patients"], on="subject_id")
    labs = release["labevents"].dropna(subset="hadm_id").merge(stays, on=["subject_id", "hadm_id"])
    assert len(labs) == release["labevents"].hadm_id.count()
    assert len(labs) / len(release["labevents"]) == pytest.approx(0.8, abs=0.05)
    assert labs.charttime.between(labs.admittime, labs.dischtime).all()
    assert not (stays.dischtime.dt.normalize() > stays.dod).any()
    assert joins(release["diagnoses_icd"], real["d_icd_diagnoses"], ["icd_code", "icd_version"])
    assert not stopped(checked(real, release))


def test_other_exports_keep_their_keys(monkeypatch):
    monkeypatch.setattr(synthesizer, "BLOCK", 2000)
    made = gatekeeper.synthesize(exports.claims(), rows=500)
    claims = made["Claims"]
    replaced = claims.merge(claims, left_on="replaces_id", right_on="ClaimId")
    assert (len(made["Members"]), len(made["Adjustments"])) == (500, 0)
    assert 0 < len(replaced) == claims.replaces_id.count()
    assert replaced.MemberId_x.equals(replaced.MemberId_y)
    assert (replaced.ServiceDate_x >= replaced.ServiceDate_y).all()
    assert joins(made["ClaimLines"], claims, ["ClaimId"])
    made = gatekeeper.synthesize(exports.redcap())
    assert joins(made["drugs"], made["vitals"], ["record_id", "redcap_event_name"])
    made = gatekeeper.synthesize(real := exports.with_addresses())
    assert joins(made["patients"], made["addresses"], ["address_id"])
    assert not made["addresses"].lat.isin(real["addresses"].lat).any()


def stays(seed):
    rng = np.random.default_rng(seed)
    start = exports.days(rng.integers(0, 1400 * 1440, 1000) / 1440).round("min")
    hours = pd.to_timedelta(rng.gamma(2, 90, 1000).round() + 1, "min")
    return pd.DataFrame({"age": rng.integers(18, 90, 1000), "came": start, "left": start + hours})


def test_an_end_before_its_start_fails_and_so_does_a_wrong_span():
    real, unseen = stays(1), stays(2)
    made = gatekeeper.synthesize(real)
    assert (made.left >= made.came).all()
    assert not stopped(checked(real, made)) | stopped(checked(real, unseen))
    span = unseen.left - unseen.came
    backwards = unseen.assign(left=unseen.left.where(unseen.index % 20 > 0, unseen.came - span))
    assert stopped(checked(real, backwards)) == {"orderings"}
    assert stopped(checked(real, unseen.assign(left=unseen.came + 3 * span))) == {"spans"}


def test_a_visit_after_a_death_in_another_table_fails():
    def tables(seed, delay):
        export = exports.practice(seed=seed)
        last = export["visits"].groupby("patient_id").date.max()[::4]
        deaths = (last + pd.Timedelta(delay, "D")).rename("death_date").reset_index()
        return export | {"deaths": deaths}

    real = tables(1, 5)
    assert not stopped(checked(real, tables(2, 5)))
    assert "orderings" in stopped(checked(real, tables(2, -5)))
    made = gatekeeper.synthesize(real)
    visits = made["visits"].merge(made["deaths"])
    assert len(visits) > 100
    assert (visits.date <= visits.death_date).all()


def test_numbers_in_different_units_are_no_ordering():
    rng = np.random.default_rng(0)
    entry = rng.integers(20, 70, 500)
    table = pd.DataFrame(
        {
            "entry_age": entry,
            "exit_age": entry + rng.integers(0, 15, 500),
            "year": rng.integers(1990, 2020, 500),
        }
    )
    assert [o.columns for o in orderings(read_real(table), "table")] == [("entry_age", "exit_age")]


def test_a_constraint_may_name_a_parents_column_and_spares_a_small_group():
    real = exports.practice()
    real["patients"]["ward"] = np.where(real["patients"].index % 15, "general", "icu")
    is_icu = real["visits"].merge(real["patients"]).ward == "icu"
    real["visits"]["pulse"] = real["visits"].pulse.where(~is_icu, real["visits"].pulse.clip(90))
    rule = {"when": "Patients.Ward == 'icu'", "then": "pulse >= 90"}
    schema = {"tables": {"visits": {"constraints": [rule]}}}
    made = gatekeeper.synthesize(real, schema=schema, rows=1500)
    icu = made["visits"].merge(made["patients"]).query("ward == 'icu'")
    assert icu.pulse.min() >= 90
    assert len(icu) / len(made["visits"]) == pytest.approx(is_icu.mean(), rel=0.35)
    made["patients"]["ward"] = "icu"
    assert "constraints" in stopped(checked(real, made, schema=schema))


def test_a_trial_is_synthesized_whole(shared):
    made = gatekeeper.synthesize(shared / "data" / "sdtm")
    assert sorted(made) == ["ae", "dm", "ds", "ex", "sv", "ta", "tv"]
    events = made["ae"].merge(made["dm"], on="USUBJID").query("AESTDTC.str.len() == 10")
    assert not events.duplicated(["USUBJID", "AESEQ"]).any()
    days = (pd.to_datetime(events.AESTDTC) - pd.to_datetime(events.RFSTDTC)).dt.days
    assert (days + (days >= 0) == events.AESTDY).mean() > 0.97
    assert not (events.AEENDTC < events.AESTDTC).any()
    assert made["sv"].groupby("VISITNUM").VISIT.nunique().max() == 1


def test_omops_costs_belong_to_the_person_of_whatever_they_are_for():
    tables = exports.practice()
    person = tables["patients"].rename(columns={"patient_id": "person_id"})
    visits = tables["visits"].rename(columns={"patient_id": "person_id"})
    drugs = visits.sample(400, random_state=0, ignore_index=True)
    cost = pd.DataFrame(
        {
            "cost_event_id": np.r_[:600, :400] + 1,
            "cost_domain_id": ["Visit"] * 600 + ["Drug"] * 400,
            "total_cost": np.r_[np.full(600, 100), np.full(400, 5)],
        }
    )
    real = {
        "person": person.assign(gender_concept_id=np.where(person.sex == "F", 8532, 8507)),
        "visit_occurrence": visits.assign(visit_occurrence_id=visits.index + 1),
        "drug_exposure": drugs.assign(drug_exposure_id=drugs.index + 1),
        "cost": cost,
    }
    truth = np.r_[visits.person_id[:600], drugs.person_id] - 10_000
    assert read_real(real).tables["cost"].person.tolist() == truth.tolist()
    made = gatekeeper.synthesize(real)
    for domain, table in (("Visit", "visit_occurrence"), ("Drug", "drug_exposure")):
        events = made["cost"].cost_event_id[made["cost"].cost_domain_id == domain]
        assert len(events) > 200
        assert events.isin(made[table][f"{table}_id"]).all()
    assert "orphans" not in stopped(checked(real, made))

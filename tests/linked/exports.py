"""Small made-up exports, shaped like those that custodians hold."""

import numpy as np
import pandas as pd


def days(numbers):
    return pd.Timestamp("2015-01-01") + pd.to_timedelta(np.asarray(numbers), "D")


def practice(people=300, seed=1, ids=None):
    """Patients, and their visits in order."""
    rng = np.random.default_rng(seed)
    ids = np.arange(people) + 10_000 * seed if ids is None else ids
    patients = pd.DataFrame(
        {
            "patient_id": ids,
            "age": rng.integers(18, 90, people),
            "sex": rng.choice(["F", "M"], people),
            "weight": rng.normal(75, 13, people).round(1),
        }
    )
    who = np.repeat(ids, rng.integers(1, 7, people))
    visits = pd.DataFrame(
        {
            "patient_id": who,
            "date": days(rng.integers(0, 1400, len(who))),
            "pulse": rng.normal(75, 12, len(who)).round(),
        }
    )
    visits = visits.sort_values(["patient_id", "date"], ignore_index=True)
    return {"patients": patients, "visits": visits}


def results_of(visits, key, rows=1000):
    rng = np.random.default_rng(len(visits))
    labs = visits[key].sample(rows, replace=True, random_state=0).reset_index(drop=True)
    return labs.assign(value=rng.normal(50, 10, rows).round(1))


def with_blank_visits(seed=1):
    """Some results have no visit, and others no patient."""
    tables = practice(seed=seed)
    visits = tables["visits"].assign(visit_id=lambda t: t.index + 500_000 * seed)
    labs = results_of(visits, ["patient_id", "visit_id"]).astype({"patient_id": "Int64"})
    labs["visit_id"] = labs.visit_id.astype("Int64").mask(labs.index % 7 == 0)
    labs["patient_id"] = labs.patient_id.mask(labs.index % 7 == 1)
    return tables | {"visits": visits, "labs": labs}


def with_composite_key(seed=1):
    tables = practice(seed=seed)
    visits = tables["visits"].assign(visit_no=lambda t: t.groupby("patient_id").cumcount() + 1)
    return tables | {"visits": visits, "labs": results_of(visits, ["patient_id", "visit_no"])}


def with_clinics(seed=1):
    tables = practice(seed=seed)
    clinics = pd.DataFrame(
        {"clinic_id": range(1, 41), "kind": ["gp", "GP "] * 20, "size": np.arange(40) / 3}
    )
    chosen = np.random.default_rng(seed).integers(1, 41, 300)
    return tables | {"patients": tables["patients"].assign(clinic_id=chosen), "clinics": clinics}


def with_addresses(seed=1):
    """Some people live together."""
    tables, rng = practice(seed=seed), np.random.default_rng(seed)
    homes = np.r_[:200, rng.integers(0, 200, 100)] + 7000 * seed
    addresses = pd.DataFrame({"address_id": np.unique(homes), "lat": rng.normal(52, 1, 200)})
    patients = tables["patients"].assign(address_id=homes)
    return tables | {"patients": patients, "addresses": addresses}


def hospital(people=300, seed=1):
    """Like MIMIC: admissions, stays within them, results, diagnoses and two dictionaries."""
    rng = np.random.default_rng(seed)
    ids = rng.choice(np.arange(10_000_000, 19_999_999), people, replace=False)
    who = np.repeat(ids, rng.integers(1, 4, people))
    admitted = rng.integers(0, 3000 * 1440, len(who)) / 1440
    length = rng.gamma(2, 2, len(who)) + 0.1
    admissions = pd.DataFrame(
        {
            "subject_id": who,
            "hadm_id": rng.choice(np.arange(20_000_000, 29_999_999), len(who), replace=False),
            "admittime": days(admitted).round("min"),
            "dischtime": days(admitted + length).round("min"),
            "admission_type": rng.choice(["urgent", "elective"], len(who)),
        }
    )
    last = admissions.groupby("subject_id").dischtime.max()[ids].dt.normalize().to_numpy()
    died = pd.Series(last + pd.to_timedelta(rng.integers(0, 200, people), "D"))
    patients = pd.DataFrame(
        {
            "subject_id": ids,
            "gender": rng.choice(["F", "M"], people),
            "anchor_age": rng.integers(18, 90, people),
            "dod": died.where(rng.random(people) < 0.3),
        }
    )

    def within(rows):
        at = rng.integers(0, len(who), rows)
        time = days(admitted[at] + 0.01 + rng.random(rows) * (length[at] - 0.02)).round("min")
        return admissions.loc[at, ["subject_id", "hadm_id"]].reset_index(drop=True), time

    labs, time = within(8 * people)
    item = rng.integers(0, 5, len(labs))
    labs = labs.assign(
        hadm_id=labs.hadm_id.astype("Int64").mask(rng.random(len(labs)) < 0.2),
        itemid=50_800 + 7 * item,
        charttime=time,
        valuenum=(10.0**item * rng.lognormal(0, 0.2, len(labs))).round(2),
    )
    codes = pd.DataFrame({"icd_code": [*"ABCDEF"] * 2, "icd_version": [9] * 6 + [10] * 6})
    diagnoses = within(4 * people)[0].assign(seq_num=lambda t: t.groupby("hadm_id").cumcount() + 1)
    diagnoses[list(codes)] = codes.sample(
        len(diagnoses), replace=True, random_state=seed
    ).to_numpy()
    tables = {
        "admissions": admissions,
        "d_icd_diagnoses": codes.assign(long_title=[f"illness {n}" for n in range(12)]),
        "d_labitems": pd.DataFrame({"itemid": 50_800 + 7 * np.arange(9), "label": [*"abcdefghi"]}),
        "diagnoses_icd": diagnoses,
        "labevents": labs,
        "patients": patients,
    }
    return {name: table.assign(row_id=table.index + 1) for name, table in tables.items()}


def claims(people=300, seed=1):
    """Members, their claims and each claim's lines. A claim may replace an earlier one."""
    rng = np.random.default_rng(seed)
    ids = [f"M{seed}{n:05}" for n in range(people)]
    start = rng.integers(0, 900, people)
    members = pd.DataFrame({"Id": ids, "Sex": rng.choice(["F", "M"], people), "From": days(start)})
    who = np.repeat(np.arange(people), rng.integers(1, 6, people))
    headers = pd.DataFrame(
        {
            "ClaimId": [f"C{seed}{n:06}" for n in range(len(who))],
            "MemberId": np.array(ids)[who],
            "BillingProviderId": rng.integers(1, 13, len(who)),
            "ServiceDate": days(start[who] + rng.integers(0, 400, len(who))),
        }
    ).sort_values(["MemberId", "ServiceDate"], ignore_index=True)
    earlier = headers.groupby("MemberId").ClaimId.shift()
    headers["replaces_id"] = earlier.where(rng.random(len(who)) < 0.3)
    lines = results_of(headers, ["ClaimId"], 2 * len(who))
    providers = pd.DataFrame({"Id": range(1, 13), "Gender": ["F", "M"] * 6})
    adjustments = pd.DataFrame({"ClaimId": [], "Amount": []})
    tables = {"Members": members, "Claims": headers, "ClaimLines": lines}
    return tables | {"Providers": providers, "Adjustments": adjustments}


def redcap(people=200, seed=1):
    """A file for each form, with events that are named."""
    rng = np.random.default_rng(seed)
    ids = np.arange(1, people + 1)
    enrolment = pd.DataFrame({"record_id": ids, "sex": rng.integers(1, 3, people)})
    consent = pd.DataFrame({"record_id": ids, "version": rng.integers(1, 4, people)})[:-9]
    who = np.repeat(ids, rng.integers(1, 5, people))
    visit = pd.Series(who).groupby(who).cumcount()
    vitals = pd.DataFrame(
        {
            "record_id": who,
            "redcap_event_name": [f"month_{3 * n}_arm_1" for n in visit],
            "seen": days(who + 90 * visit + rng.integers(0, 9, len(who))),
            "sbp": rng.normal(130, 15, len(who)).round(),
        }
    )
    drugs = results_of(vitals, ["record_id", "redcap_event_name"], 500)
    return {"consent": consent, "drugs": drugs, "enrolment": enrolment, "vitals": vitals}


def saved(tables, folder):
    folder.mkdir()
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return folder

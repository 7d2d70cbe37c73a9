"""Columns as hospitals in other places, with other systems, name and spell them."""

import numpy as np
import pandas as pd
import pytest

import gatekeeper
from gatekeeper.data.load import read_real
from gatekeeper.data.schema import ColumnSchema, Schema

STEPS = np.arange(60)
DATES = pd.Timestamp("2011-01-03") + pd.to_timedelta(STEPS * 17, "D")
DAYS = np.asarray((DATES - pd.Timestamp(0)).days, dtype=float)
GERMAN = "Jan Feb März Apr Mai Juni Juli Aug Sep Okt Nov Dezember"
SPANISH = "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre"


def read(name, cells, schema=None):
    return read_real(pd.DataFrame({name: list(cells), "other": 1.5}), schema).root


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([f"{d.day}. {GERMAN.split()[d.month - 1]} {d.year}" for d in DATES], DAYS),
        ([f"{d.day} de {SPANISH.split()[d.month - 1]} de {d.year}" for d in DATES], DAYS),
        (DATES.strftime("%a %b %d 12:00:00 %Y"), DAYS + 0.5),
        (DATES.strftime("%d/%m/%Y at 06:00"), DAYS + 0.25),
        (["UN-FEB-1970", "UN-UNK-1971", *DATES.strftime("%d-%b-%Y")], [31, 365, *DAYS]),
        ([f"₹{n + 1},20,000" for n in STEPS], STEPS * 100_000 + 120_000),
        ([*(f"{n} °C" for n in STEPS), "212 °F", "50 °F"], [*STEPS, 100, 10]),
        ([*(f"${n}.50" for n in STEPS), "USD 7.25"], [*STEPS + 0.5, 7.25]),
        ([f"{n % 24:02}{n:02}" for n in STEPS], STEPS % 24 * 3600 + STEPS * 60),
        ([f"2.5×10^-{n}" for n in STEPS], 2.5 * 10.0**-STEPS),
        ([f"{n}.25 hrs" for n in STEPS], STEPS + 0.25),
        ([f"{n * 7:04} hrs" for n in STEPS], STEPS * 7),
        ([f"{n + 1} 234.56" for n in STEPS], STEPS * 1000 + 1234.56),
    ],
)
def test_it_is_read_as_the_amount_that_it_is(cells, values):
    np.testing.assert_allclose(read("x", cells).values("x"), values)


@pytest.mark.parametrize("forms", [("${}.50", "€{}.50"), ("{},50 CHF", "{},50 EUR")])
def test_two_currencies_are_refused_wherever_the_second_begins(forms):
    cells = [forms[n >= 2000].format(n + 7770) for n in range(3000)]
    with pytest.raises(gatekeeper.GatekeeperError, match=r"'fee' .* several currencies") as error:
        read("fee", cells)
    assert "777" not in str(error.value)
    labels = Schema(columns={"fee": ColumnSchema(type="category")})
    assert read("fee", cells, labels).columns["fee"].is_categorical


@pytest.mark.parametrize(
    ("name", "low", "high", "kind"),
    [
        ("CHI", 101_000_000, 3_112_999_999, "identifier"),
        ("BSN", 10**8, 10**9, "identifier"),
        ("seen", 1_500_000_000, 1_700_000_000, "integer"),
        ("total_reads", 10**8, 10**9, "integer"),
        ("postnummer", 11_000, 19_000, "category"),
        ("zip_home", 11_000, 19_000, "category"),
        ("zip_income", 11_000, 19_000, "integer"),
    ],
)
def test_long_numbers_are_told_from_amounts(name, low, high, kind):
    numbers = np.random.default_rng(0).integers(low, high, 200)
    assert read(name, numbers).columns[name].type == kind


def test_a_given_name_in_another_language_is_shared_by_chance():
    def table(seed):
        rng = np.random.default_rng(seed)
        letters = (
            np.random.default_rng(n).choice([*"abdeiklmno"], 7) for n in rng.choice(9000, 300)
        )
        frame = pd.DataFrame(rng.normal(50, 9, (300, 4)).round(2)).add_prefix("m")
        return frame.assign(Nombre=[*map("".join, letters)])

    real, unseen = table(1), table(2)
    assert unseen["Nombre"].isin(real["Nombre"]).any()
    for release, outcome in ((unseen, "pass"), (unseen.assign(Nombre=real["Nombre"]), "fail")):
        assert gatekeeper.check(real, release, policy="privacy").outcomes["identifiers"] == outcome


def stays(seed=0):
    rng = np.random.default_rng(seed)
    people = pd.DataFrame(
        {"number": rng.choice(900_000, 80, replace=False) + 100_000, "sex": rng.choice([*"FM"], 80)}
    )
    rows = people.loc[np.repeat(people.index, rng.integers(1, 5, 80))].reset_index(drop=True)
    start = pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(0, 900, len(rows)), "D")
    return people, rows.assign(start=start, cost=rng.gamma(2, 500, len(rows)).round(2))


@pytest.mark.parametrize(("name", "form"), [("UR", "{}"), ("IPP", "H{}"), ("Fiche No", "{}")])
def test_a_patient_number_under_any_name_is_known_by_its_traits(name, form):
    _, rows = stays()
    rows[name] = rows.pop("number").map(form.format)
    assert read_real(rows).root.people == 80
    rows["sex"] = np.random.default_rng(1).permutation(rows["sex"])
    assert read_real(rows).root.people == len(rows)


def test_keys_into_a_calendar_are_dates():
    people, rows = stays()
    start, calendar = rows.pop("start"), pd.Series(pd.date_range("2019-01-01", periods=1000))
    end = start + pd.to_timedelta(rows.index % 9, "D")
    keys = [days.dt.strftime("%Y%m%d").astype(int) for days in (start, end, calendar)]
    tables = {
        "DimPatient": people.rename(columns={"number": "PatientSK"}),
        "FactStay": pd.DataFrame(
            {"PatientSK": rows["number"], "AdmitDateKey": keys[0], "DischargeDateKey": keys[1]}
        ),
        "DimDate": pd.DataFrame({"DateKey": keys[2], "Weekday": calendar.dt.day_name()}),
    }
    made = gatekeeper.synthesize(tables)["FactStay"]
    assert (made["AdmitDateKey"] <= made["DischargeDateKey"]).all()
    assert made["DischargeDateKey"].isin(keys[2]).all()


def test_a_relation_to_an_earlier_row_is_a_key():
    _, rows = stays()
    rows = rows.assign(id=rows.index + 1, child_id=pd.factorize(rows.pop("number"))[0] + 1)
    rows["readmission_of"] = rows.groupby("child_id")["id"].shift()
    children = pd.DataFrame({"id": range(1, 81), "sex": [*"FM"] * 40})
    real = read_real({"children": children, "stays": rows.drop(columns="sex")})
    links = {key.column: key.table for key in real.tables["stays"].schema.foreign_keys}
    assert links == {"child_id": "children", "readmission_of": "stays"}

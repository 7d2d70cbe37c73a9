"""Times, units, worded results and dates in digits: read as what they are, and spelt back."""

from datetime import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatekeeper.data.draft import drafted
from gatekeeper.data.io.dtypes import typed_like
from gatekeeper.data.io.write import to_frame, write_dataset
from gatekeeper.data.load import read_like, read_real

STEPS = np.arange(40)
SECONDS = STEPS * 2040 + 60
CLOCK = pd.Timestamp(0) + pd.to_timedelta(SECONDS, "s")
SPANS = pd.to_timedelta(SECONDS * 7, "s")
DATES = pd.Timestamp("1998-01-03") + pd.to_timedelta(STEPS * 53, "D")
DAYS = np.asarray((DATES - pd.Timestamp(0)).days, dtype=float)
MONTHS = pd.date_range("2018-01-01", periods=40, freq="MS")
MOMENTS = DATES + pd.to_timedelta(SECONDS, "s")
LONG_SPANS = (STEPS + 1) * 86_400 + STEPS % 24 * 3600 + 1800
AMOUNTS = STEPS * 100.25 - 150


def days(moments):
    return np.asarray((pd.DatetimeIndex(moments) - pd.Timestamp(0)) / pd.Timedelta(days=1))


def money(value):
    return f"{'-' * int(value < 0)}${abs(value):,.2f}"


COLUMNS = {
    "clock": (CLOCK.strftime("%H:%M"), SECONDS),
    "clock with seconds": (CLOCK.strftime("%H:%M:%S"), SECONDS),
    "dotted clock": (CLOCK.strftime("%H.%M.%S"), SECONDS),
    "twelve hours": ([x.lstrip("0") for x in CLOCK.strftime("%I:%M %p")], SECONDS),
    "pandas' durations": (SPANS.astype(str), SECONDS * 7),
    "hours past a day": ([f"{s // 3600}:{s // 60 % 60:02}" for s in SECONDS * 7], SECONDS * 7),
    "in words": ([f"{s // 3600}h {s // 60 % 60}m" for s in SECONDS], SECONDS),
    "ISO durations": ([f"PT{s // 3600}H{s // 60 % 60}M" for s in SECONDS], SECONDS),
    "a.m.": (CLOCK.strftime("%I:%M %p").str.replace("M", ".m.").str.lower(), SECONDS),
    "French clock": (CLOCK.strftime("%Hh%M"), SECONDS),
    "German clock": (CLOCK.strftime("%H:%M Uhr"), SECONDS),
    "clock with a zone": (CLOCK.strftime("%H:%M:%S+01:00"), SECONDS),
    ".NET's durations": ([f"{n + 1}.{n % 24:02}:30:00" for n in STEPS], LONG_SPANS),
    "with and": ([f"{s // 3600} hours and {s // 60 % 60} minutes" for s in SECONDS], SECONDS),
    "gestation": ([f"{n // 7}w{n % 7}d" for n in STEPS + 240], (STEPS + 240) * 86_400),
    "rand": ([f"R {n}.50" for n in STEPS], STEPS + 0.5),
    "dirhams": ([f"AED {n}.50" for n in STEPS], STEPS + 0.5),
    "unit with a space": ([f"{n} mL/min/1.73 m2" for n in STEPS], STEPS),
    "top-coded": ([*map(str, STEPS + 50), "90+"], [*STEPS + 50, 90]),
    "HL7": (MOMENTS.strftime("%Y%m%d%H%M%S+0100"), days(MOMENTS - pd.Timedelta(hours=1))),
    "hrs": (CLOCK.strftime("%H%M hrs"), SECONDS),
    "hrs, unpadded": (CLOCK[18:].strftime("%H%MHRS"), SECONDS[18:]),
    "hrs, on the hour": ([f"{n:02}00 hours" for n in range(24)], np.arange(24) * 3600),
    "a count of hours": ([f"{n + 12} hrs" for n in STEPS], STEPS + 12),
    "a long count of hours": ([f"{n * 37 + 1000} hrs" for n in STEPS], STEPS * 37 + 1000),
    "a round count of hours": ([f"{n * 50 + 100} hrs" for n in STEPS], STEPS * 50 + 100),
    "kilograms": ([f"{x:.2f} kg" for x in AMOUNTS], AMOUNTS),
    "joined unit": ([f"{n}mg" for n in STEPS], STEPS),
    "unit with digits": ([f"{n} mL/min/1.73m2" for n in STEPS], STEPS),
    "dollars": ([*map(money, AMOUNTS)], AMOUNTS),
    "euros": ([f"{x:,.2f} €".translate({44: ".", 46: ","}) for x in AMOUNTS], AMOUNTS),
    "francs": ([f"CHF {n * 500:,}".replace(",", "'") for n in STEPS], STEPS * 500),
    "percent": ([f"{n}%" for n in STEPS], STEPS),
    "censored": (["<5 mg/L", *(f"{n + 5} mg/L" for n in STEPS)], [4, *STEPS + 5]),
    "year first": (DATES.strftime("%Y%m%d"), DAYS),
    "day first": (DATES.strftime("%d%m%Y"), DAYS),
    "month first": (DATES.strftime("%m%d%Y"), DAYS),
    "with the time": (MOMENTS.strftime("%Y%m%d%H%M%S"), days(MOMENTS)),
    "months": (MONTHS.strftime("%Y%m"), days(MONTHS)),
    "ISO months": (MONTHS.strftime("%Y-%m"), days(MONTHS)),
    "SAS": (DATES.strftime("%d%b%Y").str.upper(), DAYS),
    "zone": (MOMENTS.strftime("%Y-%m-%dT%H:%M:%S+02:00"), days(MOMENTS - pd.Timedelta(hours=2))),
    "milliseconds": (
        MOMENTS.strftime("%Y-%m-%dT%H:%M:%S.250Z"),
        days(MOMENTS + pd.Timedelta(milliseconds=250)),
    ),
    "partial": (
        ["2003", "2012-07", "2012-07-09", "2012-07-09T11:45"],
        days(pd.to_datetime(["2003", "2012-07", "2012-07-09", "2012-07-09T11:45"], format="mixed")),
    ),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_column_is_read_and_spelt_back(saved, kind):
    cells, values = COLUMNS[kind]
    frame = pd.DataFrame({"x": list(cells), "other": 1.5})
    real = read_real(frame)
    np.testing.assert_allclose(real.root.values("x"), values, rtol=1e-13)
    assert to_frame(real.root)["x"].tolist() == list(cells)
    declared = read_real(frame, saved(drafted(real), "schema.toml"))
    for again in (read_like(frame, real), declared):
        assert again.root.frame.equals(real.root.frame)
        assert not again.root.misfits


@pytest.mark.parametrize("pattern", ["%d%m%Y", "%y%m%d", "%d%m%y"])
def test_dates_stored_as_numbers_have_lost_their_zeros(pattern):
    numbers = [*DATES.strftime(pattern).astype(int), 0, 99999999]
    real = read_real(pd.DataFrame({"birth_date": numbers}))
    np.testing.assert_equal(real.root.values("birth_date"), [*DAYS, np.nan, np.nan])
    model = pd.DataFrame({"birth_date": numbers[:40]})
    assert typed_like(model, to_frame(real.root)[:40]).equals(model)


def test_a_typed_time_is_the_same_time_as_a_clocks(column, released):
    typed, clock = [*CLOCK.strftime("%H%M hrs")], [*CLOCK.strftime("%H:%M")]
    mixed = column([*typed[:20], *clock[20:]])
    for table in (released(typed, clock), released(clock, typed), mixed):
        assert table.values("x").tolist() == SECONDS.tolist()


@pytest.mark.parametrize("pattern", ["%H%M", "%H%M%S"])
@pytest.mark.parametrize("kind", ["str", "int64"])
def test_times_written_as_digits(saved, pattern, kind):
    frame = pd.DataFrame({"arrival_time": CLOCK.strftime(pattern).astype(kind), "other": 1.5})
    real = read_real(frame)
    declared = read_real(frame, saved(drafted(real), "schema.toml"))
    for table in (real.root, read_like(frame, real).root, declared.root):
        assert table.values("arrival_time").tolist() == SECONDS.tolist()
    assert typed_like(frame, to_frame(real.root)).equals(frame)


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("titre", [f"1:{10 * 2**n}" for n in range(12)], "category"),
        ("pressure", [f"{n + 100}/{n + 60}" for n in STEPS], "category"),
        ("bed", [f"{n % 20}B" for n in STEPS], "category"),
        ("dose", ["5 mg", "10 mg"] * 20, "category"),
        ("dose", [f"{n} {('mg', 'puffs')[n % 2]}" for n in STEPS], "category"),
        ("year", [f"{n}-{(n + 1) % 100:02}" for n in range(2000, 2020)] * 2, "category"),
        ("diagnosis", [*(f"{n + 250}.1" for n in STEPS), *["V45"] * 20], "category"),
        ("salary", 100_101 + STEPS * 1000, "integer"),
        ("age_at_diagnosis", STEPS + 20, "integer"),
        ("has_id", STEPS % 2, "integer"),
        ("last", STEPS * 3, "integer"),
        ("gender_concept_id", [8507, 8532] * 20, "category"),
        ("drug_concept_id", STEPS * 7 + 1_000_000, "category"),
        ("itemid", STEPS % 8 + 50_800, "category"),
        ("REASONCODE", STEPS % 8 + 44_054_006, "category"),
        ("zip", STEPS * 3 + 10_001, "category"),
        ("where", [f"LS{n} 4AB" for n in STEPS], "category"),
        ("LAST", [f"Name{n % 30}" for n in STEPS], "identifier"),
    ],
)
def test_what_only_looks_like_an_amount_or_an_identifier(name, cells, kind):
    assert read_real(pd.DataFrame({name: cells, "other": 1.5})).root.columns[name].type == kind


def test_a_count_of_days_is_no_time_of_day():
    table = read_real(pd.DataFrame({"survival_time": STEPS * 47 + 3})).root
    assert table.values("survival_time").tolist() == (STEPS * 47 + 3).tolist()


def test_units_are_converted_and_another_currency_does_not_fit(released):
    grams = released([f"{n} mg" for n in STEPS], ["0.5 g", "7", "20MG", "3 mL", "NA"])
    np.testing.assert_equal(grams.values("x"), [500, 7, 20, np.nan, np.nan])
    assert grams.misfits["x"].tolist() == ["3 ml"]
    dollars = released([*map(money, AMOUNTS)], ["12.5", "($3.00)", "<$5", "€4.00"])
    np.testing.assert_equal(dollars.values("x"), [12.5, -3, 4, np.nan])


def test_a_releases_times_may_be_spelt_otherwise(released):
    cells = ["1:30 pm", "13:30:00", "1900-01-01 13:30:00", "0 days 13:30:00", "13h 30min", "13.30"]
    np.testing.assert_equal(
        released(COLUMNS["clock"][0], cells).values("x"), [48_600] * 5 + [np.nan]
    )


@settings(max_examples=15)
@given(st.lists(st.integers(-(10**9), 10**9), min_size=12, max_size=12, unique=True))
def test_durations_keep_their_value_in_every_form(tmp_path_factory, milliseconds):
    frame = pd.DataFrame({"x": pd.to_timedelta(milliseconds, "ms"), "other": 1.5})
    real = read_real(frame)
    np.testing.assert_allclose(real.root.values("x") * 1000, milliseconds, atol=1e-3)
    assert typed_like(frame, to_frame(real.root)).equals(frame)
    path = tmp_path_factory.mktemp("spans") / "out.csv"
    write_dataset(real, path)
    python = frame.assign(x=[str(span.to_pytimedelta()) for span in frame.x])
    for form in (path, python, frame.astype(str)):
        assert read_like(form, real).root.frame.equals(real.root.frame)


def test_times_of_day_come_back_as_objects():
    frame = pd.DataFrame({"x": [*CLOCK.time, None], "other": 1.5})
    real = read_real(frame)
    assert (real.root.columns["x"].form.unit, real.root.columns["x"].form.scale) == ("hours", 3600)
    assert typed_like(frame, to_frame(real.root))["x"][1] == time(0, 35)


def test_worded_results_are_codes_that_mean_the_same_in_every_file(saved):
    cells = [*map(str, AMOUNTS), *["Positive", "not detected", "2+"] * 5]
    frame = pd.DataFrame({"x": cells, "other": 1.5})
    real = read_real(frame)
    column = real.root.columns["x"]
    assert sorted(map(column.code_label, column.codes)) == ["2+", "Positive", "not detected"]
    np.testing.assert_equal(real.root.amounts("x")[39:41], [AMOUNTS[-1], np.nan])
    assert to_frame(real.root)["x"][40:].tolist() == cells[40:]
    assert read_like(frame.apply(lambda c: c.astype(str).str.upper()), real).root.frame.equals(
        real.root.frame
    )
    part = read_real(frame[(frame.x != "2+") & (frame.index > 9)]).root
    assert set(part.columns["x"].codes) < set(column.codes)
    assert read_real(frame, saved(drafted(real), "s.toml")).root.frame.equals(real.root.frame)


def test_the_smallest_numbers_keep_their_digits(column):
    values = [1.5e-30, 2.25e-200, 3e-305, 5e-324]
    assert column(values).values("x").tolist() == values

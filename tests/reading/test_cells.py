import numpy as np
import pandas as pd
import pytest

from gatekeeper.data.load import read_like, read_real
from gatekeeper.errors import InputError

NAN = np.nan


def days(*moments):
    return [(pd.Timestamp(moment) - pd.Timestamp(0)) / pd.Timedelta(days=1) for moment in moments]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "7", "1e3", "−2", "+.5"], [1234.5, 7, 1000, -2, 0.5]),
        (["1.234,5", "0,25", "1 000 000"], [1234.5, 0.25, 10**6]),
        (["7.38E+01", "6.87E+01", "1.02E+02"], [73.8, 68.7, 102]),
        (["1,200", "950", "1'000"], [1200, 950, 1000]),
        (["$1,200.50", "12%", "\uff11\uff12", "(3.5)", "4-"], [1200.5, 12, 12, -3.5, -4]),
        ([">1,700", " <200", "950.5", "1200", "300"], [1701, 199, 950.5, 1200, 300]),
        (["<0.5", "≥9", "<= 2", "1", "3", "4", "5"], [0.4, 9, 2, 1, 3, 4, 5]),
        (["1", "NA", "n/a", ".", "None", "2"], [1, NAN, NAN, NAN, NAN, 2]),
        (["36.7999992370605", "36.79999923706055", "0.30000000000000004"], [36.8, 36.8, 0.3]),
        (["123456789012.34", "1234567.891"], [123456789012.34, 1234567.891]),
    ],
)
def test_numbers(column, cells, values):
    table = column(cells)
    np.testing.assert_equal(table.values("x"), values)
    assert not table.misfits


@pytest.mark.parametrize(
    "cell",
    [
        *("2020-12-27", "2020/12/27", "27/12/2020", "12/27/2020", "27.12.20", "27 Dec 2020"),
        *("27DEC2020", "27-Dec-20", "Sunday, December 27th, 2020", "2020年12月27日"),
        *("2020-12-27T01:30:00+01:30", "26/12/2020 7:00 PM EST", "12/27/2020 12:00 AM"),
    ],
)
def test_dates(column, cell):
    assert column([cell, ""]).values("x")[0] == days("2020-12-27")[0]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["00123", "123", "7"], ("00123", "123", "7")),
        (["250.0", "250.00", "401.9"], ("250.0", "250.00", "401.9")),
        (["NA", "EU", "None", ""], ("eu", "na", "none")),
        (["<18", "18-65", ">65"], ("18-65", "<18", ">65")),
        (["1", "2", "3+"], ("1", "2", "3+")),
        (["Stage  II ", "stage ii", "É", "E\u0301"], ("stage ii", "é")),
        (["12345678901234567", "12345678901234568"], ("12345678901234567", "12345678901234568")),
        (["f", "f"], ("f",)),
        (["Crohn’s", "crohn's"], ("crohn's",)),
    ],
)
def test_categories(column, cells, labels):
    assert column(cells).columns["x"].labels == labels
    assert column(cells).columns["x"].type == "category"


def test_na_is_a_blank_among_labels_where_the_file_writes_it_among_numbers(saved):
    table = read_real(saved("n,kind,region\n1,a,NA\nNA,NA,EU\n3,b,\n")).root
    assert (table.columns["kind"].labels, table.columns["region"].labels) == (
        ("a", "b"),
        ("eu", "na"),
    )


def test_declared_blanks(column):
    assert column(["a", "NA", "?"], blanks=["?"]).columns["x"].labels == ("a", "na")
    np.testing.assert_equal(column(["1", "-999.0"], blanks=["-999"]).values("x"), [1, NAN])


def test_a_slip_or_an_infinity_in_real_numbers_is_a_misfit(column):
    table = column([*range(100, 130), "about 12", "-inf"])
    assert table.columns["x"].type == "integer"
    assert table.misfits["x"].to_dict() == {30: "about 12", 31: "-inf"}
    assert np.isnan(table.values("x")[30:]).all()


def test_a_word_that_often_stands_in_for_a_measurement_is_no_amount(column, released):
    cells = [*np.arange(20) / 4, *["Not done"] * 30]
    assert np.isnan(column(cells).amounts("x")).sum() == 30
    assert released(cells, ["not done", "1"]).misfits == {}
    assert column([*range(1, 16)] * 20 + ["ICU"] * 12).columns["x"].type == "category"


@pytest.mark.parametrize(
    ("cells", "line", "declared", "values"),
    [
        (
            ["01/02/2024"],
            'date_order = "day-first"',
            {"date_order": "month-first"},
            days("2024-01-02"),
        ),
        (["1,234", "5,678"], 'decimal = ","', {"decimal": ","}, [1.234, 5.678]),
    ],
)
def test_an_ambiguous_column_is_named_with_the_line_that_settles_it(
    saved, column, cells, line, declared, values
):
    with pytest.raises(InputError, match=rf"column 'x'.*\[columns.x\], write {line}"):
        read_real(saved("\n".join(["k;x", *(f"a;{cell}" for cell in cells)])))
    assert column(cells, ";", **declared).values("x").tolist() == values


def test_another_column_settles_an_ambiguous_one(saved):
    table = read_real(saved("a;b;c;d\n1.234;0,5;01/02/2024;25/02/2024\n")).root
    assert table.frame.iloc[0].tolist() == [1234, 0.5, *days("2024-02-01", "2024-02-25")]


def test_the_real_dates_settle_an_ambiguous_release(released):
    real = [f"1935-{month:02}-01" for month in range(1, 13)]
    for cells in (["01/03/35", "01/09/35"], ["03/01/35", "09/01/35"]):
        assert released(real, cells).values("x").tolist() == days("1935-03-01", "1935-09-01")


@pytest.mark.parametrize(
    ("real", "cells", "places"),
    [
        (["TRUE", "FALSE"], ["yes", "0", "True", "1.0"], [1, 0, 1, 1]),
        (["007", "012", "x"], ["7", "12.0", "13"], [0, 1, 3]),
        (["New_Visitor", "Other"], ["new visitor", "OTHER", "NA"], [0, 1, -1]),
        (["250.0", "250.00"], ["250.00", "250"], [1, 2]),
        (["None", "mild"], ["none", ""], [1, -1]),
        (["?", "private"], ["", "private"], [0, 1]),
        (["18.00.00", "19.30.00"], ["19:30", "18:00:00"], [1, 0]),
    ],
)
def test_a_releases_labels_are_matched_with_the_sources(released, real, cells, places):
    assert released(real, cells).labels("x").tolist() == places


def test_a_release_is_never_rounded_and_its_bad_cells_are_kept(released):
    table = released([1, 2, 5], ["7.3", "13.9.5833333", "NA", "Infinity", "2"])
    np.testing.assert_equal(table.values("x"), [7.3, NAN, NAN, NAN, 2])
    assert table.misfits["x"].to_dict() == {1: "13.9.5833333", 3: "infinity"}


def test_true_and_false_stand_for_the_sources_one_and_zero(released):
    assert released([0, 1, 1], ["True", "no"]).values("x").tolist() == [1, 0]


RNG = np.random.default_rng(0)
SORTED = np.cumsum(RNG.integers(1, 9, 300))


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("anything", range(1, 301), "identifier"),
        ("Unnamed: 0", RNG.permutation(600)[:300], "identifier"),
        ("NHS number", RNG.choice(10**10, 300, replace=False), "identifier"),
        ("PatientID", [f"{n:06}" for n in range(300)], "identifier"),
        ("contact", [f"a{n % 100}@example.org" for n in range(300)], "identifier"),
        ("who", [f"Ann Smith{n}" for n in range(300)], "identifier"),
        ("remark", [f"fell on day {n} at home" if n % 3 else "none" for n in range(300)], "text"),
        ("fnlwgt", RNG.choice(10**6, 300, replace=False), "integer"),
        ("income", SORTED, "integer"),
        ("lipid", SORTED, "integer"),
        ("year", range(1700, 2000), "integer"),
        ("rank", RNG.permutation(300), "integer"),
        ("x1", RNG.normal(size=300), "number"),
        ("site_id", RNG.integers(1, 6, 300), "category"),
        ("drug name", RNG.choice([f"drug {n}" for n in range(40)], 300), "category"),
        ("dose", [f"{n / 7:.2f} mg" for n in range(300)], "number"),
        ("subject", RNG.choice(list("abcdefghijkl"), 300), "category"),
        ("blank", [None] * 300, "number"),
    ],
)
def test_only_what_names_a_record_is_an_identifier(name, cells, kind):
    table = read_real(pd.DataFrame({name: cells, "other": 1.5})).root
    assert table.columns[name].type == kind
    assert table.people == 300


def test_headers_that_differ_only_in_case_stay_apart():
    real = read_real(pd.DataFrame({"b": [1], "B": [2], "education-num": [3]}))
    release = read_like(pd.DataFrame({"Education.Num": [3], "B": [2], "b": [1]}), real)
    assert release.root.frame.to_dict("list") == {"b": [1], "B": [2], "education-num": [3]}


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\na;b;c\n1;x;2\n3;y;4\n",
        "Report\nBy:,me,\n\na,b,c\n1,x,2\n3,y,4\n\n(2 rows affected)\n",
        "Body,Body,\na,b,c\n1,x,2\n3,y,4\nTotal,,6\n",
        'a, b, c\n1, "x", 2\n   \n3, "y", 4',
        "a,b,c\nkg,,cm\n1,x,2\n\n3,y,4\n\n",
        "a,b,c\n-,,%\n1,x,2\n\n3,y,4\n",
        "a,b,c,\n1,x,2\n3,y,4\n",
        "a,b,c\n1,x,2,\n3,y,4,\n",
    ],
)
def test_the_table_is_found_among_titles_and_footers(saved, text):
    frame = read_real(saved(text)).root.frame
    assert frame.to_dict("list") == {"a": [1, 3], "b": ["x", "y"], "c": [2, 4]}


def test_a_single_column_keeps_its_blanks_and_its_decimal_commas(saved):
    values = read_real(saved("x\n1,5\n\n2,25\n\n\n")).root.values("x")
    np.testing.assert_equal(values, [1.5, NAN, 2.25])


def test_a_spreadsheets_serial_numbers_are_dates(released):
    table = released(["2020-01-01", "2021-01-01"], ["44192", "44192.5"])
    assert table.values("x").tolist() == days("2020-12-27", "2020-12-27 12:00")


@pytest.mark.filterwarnings("error")
def test_a_column_is_added_to_a_wide_table_without_a_warning():
    wide = pd.DataFrame(np.arange(600).reshape(4, 150) / 2).add_prefix("m")
    table = read_real(wide, {"derived": {"total": "m0 + m1"}}).root.take(np.array([3, 1]))
    assert table.with_column(table.columns["m0"], np.array([7.0, 8])).values("m0").tolist() == [
        7,
        8,
    ]
    assert table.values("total").tolist() == [450.5, 150.5]

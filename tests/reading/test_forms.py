"""One table, saved in many ways, is one table."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gatekeeper.data.load import read_like, read_real

TYPES = {
    "Record ID": "identifier",
    "age": "integer",
    "Größe": "number",
    "income": "integer",
    "exact": "number",
    "smoker": "boolean",
    "ward name": "category",
    "zip": "category",
    "seen": "date",
    "admitted": "date",
}


def cohort(seed, n=40):
    rng = np.random.default_rng(seed)
    moments = pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(0, 10**6, n), "min")
    table = pd.DataFrame(
        {
            "Record ID": rng.permutation(n) * 7 + 1000,
            "age": rng.integers(18, 90, n),
            "Größe": rng.normal(170, 10, n).round(1),
            "income": rng.integers(500, 90_000, n),
            "exact": rng.normal(size=n) * 10.0 ** rng.integers(-3, 5, n),
            "smoker": rng.permutation(np.arange(n) % 2 == 0),
            "ward name": rng.choice(["St Mary's", "Süd, oben", "None", 'The "Annex"'], n),
            "zip": rng.choice(["00123", "04500", "99000"], n),
            "seen": moments.normalize(),
            "admitted": moments,
        }
    )
    table.loc[0, "ward name"] = "None"
    for name in ("age", "Größe", "seen", "ward name"):
        table[name] = table[name].mask(table.index.isin(rng.choice(range(1, n), 3)))
    return table


FORMS = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t|"),
        "marks": st.sampled_from([".", ".,", ". ", ",", ",.", ",\xa0"]),
        "digits": st.sampled_from([15, 17]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
        "title": st.sampled_from([[], [["Cohort export"], []], [["Made:", "2024-05-01"]]]),
        "gaps": st.booleans(),
        "case": st.sampled_from([str, str.lower, lambda text: f" {text.title()}  "]),
        "truths": st.sampled_from([("FALSE", "TRUE"), ("False", "True"), ("no", "yes"), "NY"]),
        "blank": st.sampled_from(["", "NA", "N/A", "NULL", "NaN", ".", "-", "#N/A"]),
        "date": st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y"]),
        "time": st.sampled_from([" %H:%M", "T%H:%M:%SZ", " %I:%M %p", " %H:%M:%S+00:00"]),
        "order": st.permutations(list(TYPES)),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "pack": st.sampled_from([bytes, gzip.compress, bz2.compress, lzma.compress]),
    }
)


def spelt(name, cell, form):
    if pd.isna(cell):
        return form["blank"]
    if TYPES[name] == "date":
        return cell.strftime(form["date"] + form["time"] * (name == "admitted"))
    if TYPES[name] == "boolean":
        return form["truths"][cell]
    if TYPES[name] in ("number", "integer"):
        marks = {ord("."): form["marks"][0], ord(","): form["marks"][1:]}
        return f"{cell:,.{form['digits']}g}".translate(marks)
    return form["case"](str(cell))


def written(table, form):
    rows = [[form["case"](name) for name in form["order"]]]
    rows += [[spelt(n, row[n], form) for n in form["order"]] for row in table.to_dict("records")]
    if form["gaps"]:
        rows = [[*row, ""] for row in rows]
        rows = [*rows[:5], [], *rows[5:], [""] * len(rows[0]), []]
    text = io.StringIO()
    dialect = {"lineterminator": form["line_end"], "quoting": form["quoting"]}
    csv.writer(text, delimiter=form["separator"], **dialect).writerows([*form["title"], *rows])
    return form["pack"](text.getvalue().encode(form["encoding"]))


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.root.frame, other.root.frame, check_exact=True)
    assert (one.root.misfits, one.root.extras, one.unexamined) == ({}, {}, ())


@settings(max_examples=80)
@given(seed=st.integers(0, 50), form=FORMS)
def test_any_text_form_is_the_same_table(tmp_path_factory, seed, form):
    assume((form["separator"], form["marks"]) != (",", ",."))  # refused as ambiguous
    table, path = cohort(seed), tmp_path_factory.getbasetemp() / "form.csv"
    path.write_bytes(written(table, form))
    clean, awkward = read_real(table), read_real(path)
    assert_same(read_like(path, clean), clean)
    assert_same(read_like(table, awkward), awkward)
    assert [c.type for c in awkward.root.columns.values()] == [TYPES[n] for n in form["order"]]


def zipped(table, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("table.csv", table.to_csv(index=False))


def plain(table):
    names = dict(zip(table, ["Record_ID", "age", "groesse", *list(table)[3:]], strict=True))
    return table.rename(columns=names | {"ward name": "ward_name"})


WRITERS = {
    "t.parquet": lambda table, path: table.to_parquet(path),
    "t.xlsx": lambda table, path: table.to_excel(path, index=False, startrow=2, startcol=1),
    "t.zip": zipped,
    "t.csv.zst": lambda t, p: p.write_bytes(pa.compress(t.to_csv().encode(), "zstd", True)),
    "t.sav": lambda table, path: pyreadstat.write_sav(table.astype({"smoker": int}), path),
    "t.dta": lambda table, path: pyreadstat.write_dta(table.astype({"smoker": int}), path),
    "t.xpt": lambda table, path: pyreadstat.write_xport(table.astype({"smoker": int}), path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_is_the_same_table(tmp_path, name):
    table = plain(cohort(0))
    WRITERS[name](table, tmp_path / name)
    clean, other = read_real(table), read_real(tmp_path / name)
    assert_same(read_like(tmp_path / name, clean), clean)
    again = read_like(table, other)
    assert_same(again, other.narrowed_to(again))


@pytest.mark.parametrize(
    "recast",
    [
        lambda table: table.astype(object),
        lambda table: table.astype("category"),
        lambda table: table.astype("str"),
        lambda table: table.convert_dtypes(),
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
        lambda table: table.astype({"Größe": "float32", "age": "float16", "income": "uint32"}),
        lambda table: table.astype({"Größe": "float32"}).astype({"Größe": "float64"}),
        lambda table: table.astype({"age": pd.SparseDtype(float)}),
        lambda table: table.assign(seen=table.seen.dt.date),
        lambda t: t.assign(admitted=t.admitted.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
        lambda table: table.set_index("Record ID"),
        lambda table: table.set_axis(table.index[::-1] * 3),
    ],
)
def test_every_dtype_is_the_same_table(recast):
    clean = read_real(cohort(1))
    assert_same(read_real(recast(cohort(1))), clean)
    assert_same(read_like(recast(cohort(1)), clean), clean)


def test_a_large_file_is_read_like_a_small_one(saved):
    rng = np.random.default_rng(0)
    n = 120_000
    table = pd.DataFrame(
        {"id": rng.permutation(n), "x": rng.normal(size=n), "code": range(5, n + 5)}
    )
    table["note"] = rng.choice(["one\nline more", "two, three"], n)
    table = table.astype({"code": str, "x": object})
    table.loc[n - 3, ["x", "code"]] = ["n/a", "007"]
    real = read_real(saved(table.to_csv(index=False)))
    assert "007" in real.root.columns["code"].labels
    assert np.flatnonzero(np.isnan(real.root.values("x"))).tolist() == [n - 3]
    assert_same(read_like(table, real), real)


def test_value_labels_and_missing_codes(tmp_path):
    codes = pd.DataFrame({"sex": [1, 2, 9, 2], "pay": [-8, 900, 99, 1200], "mood": [1, 2, 4, 5]})
    labels = {"sex": {1: "Male", 2: "Female", 9: "Not asked"}, "pay": {-8: "Refused"}}
    labels["mood"] = {1: "Low", 5: "High"}
    missing = {"sex": [9], "pay": [99]}
    path = tmp_path / "survey.sav"
    pyreadstat.write_sav(codes, path, variable_value_labels=labels, missing_ranges=missing)
    real = read_real(path)
    sex, pay, mood = real.root.columns.values()
    assert (sex.spellings, pay.codes, mood.codes) == (("Female", "Male"), (-8,), ())
    np.testing.assert_equal(real.root.values("pay"), [-8, 900, np.nan, 1200])
    assert_same(read_like(codes, real), real)
    words = codes.assign(
        sex=["male", "female", "Not asked", "female"], pay=["Refused", 900, "", 1200]
    )
    assert_same(read_like(words, real), real)
    bare = read_real(codes.replace({"sex": {9: np.nan}, "pay": {99: np.nan}}))
    assert_same(read_like(path, bare), bare)

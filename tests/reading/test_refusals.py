"""Bad input is refused with its cause, and a release hides nothing beside its table."""

import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from gatekeeper.data.io import limits
from gatekeeper.data.load import read_like, read_real, read_study
from gatekeeper.errors import InputError

TABLE = pd.DataFrame({"age": np.arange(30) * 2 + 20, "town": ["Secretville", "Leeds"] * 15})
CSV = TABLE.to_csv(index=False)


def workbook(change=lambda book: None):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [list(TABLE), *TABLE.to_numpy().tolist()]:
        book.active.append(row)
    change(book)
    book.save(content)
    return content.getvalue()


def archive(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, text in members.items():
            packed.writestr(f"{name}.csv", text)
    return content.getvalue()


def second_sheet(book, state="visible"):
    sheet = book.create_sheet("More")
    sheet.append(["Secretville", 44])
    sheet.sheet_state = state


BAD = {
    "empty": (b"", "is empty"),
    "spaces": (b" \n,,\n", "is empty"),
    "header alone": ("age,town\n", "no rows of data"),
    "binary": (np.random.default_rng(0).bytes(3000), "not a table"),
    "cut gzip": (gzip.compress(CSV.encode())[:-20], "cut short"),
    "cut parquet": (TABLE.to_parquet()[:-20], "cut short"),
    "cut workbook": (workbook()[:-200], "cut short"),
    "cut row": (CSV + "44", "row 32 has 1 cells"),
    "long row": (CSV + "44,Secretville,7\n" + CSV, "row 32 has 3 cells"),
    "line of text": (CSV + "see Secretville\n44,Leeds\n", "row 32 has 1 cells"),
    "open quote": (CSV + '44,"Secretville\n45,Leeds\n', "never closed"),
    "short header": ("a,b\n1,2,Secretville\n3,4,Leeds\n", "header in row 1 has 2 cells"),
    "repeated header": ("age,age\n1,2\n", "columns 1 and 2 have the same header"),
    "no header": (TABLE.to_csv(index=False, header=False), "looks like data"),
    "no header, all labels": ("Secretville,f\nLeeds,m\nSecretville,f\n", "looks like data"),
    "two tables": (archive(a=CSV, b=CSV), "several tables"),
    "two sheets": (workbook(second_sheet), "--sheet: 'Sheet', 'More'"),
    "long cell": (CSV * 3 + "1," + "x" * 200_000, "100,000 characters"),
    "wide": ("a," * 20_000 + "\n" + "1," * 20_000, "10,000 columns"),
    "far cell": (workbook(lambda book: book.active.cell(10**6, 9000, 1)), "50,000,000 cells"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_input_gets_one_message_without_a_cell(cli, saved, case):
    content, cause = BAD[case]
    result = cli("schema", saved(content))
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
    assert "table.csv" in result.stderr
    assert "secretville" not in result.stderr.lower()


@pytest.mark.parametrize("pack", [lambda text: gzip.compress(text), lambda text: archive(a=text)])
def test_a_decompression_bomb_is_refused(saved, monkeypatch, pack):
    monkeypatch.setattr(limits, "ANY_EXPANSION_UP_TO", 10_000)
    with pytest.raises(InputError, match="bytes when unpacked"):
        read_real(saved(pack(b"a,b\n" + b"0,0\n" * 10**6)))
    varied = pd.DataFrame({"x": np.arange(9000) / 7}).to_csv(index=False).encode()
    assert len(read_real(saved(pack(varied))).root) == 9000


def test_too_many_rows_are_refused(saved, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 29)
    for source in (saved(CSV), saved(TABLE.to_parquet(), "t.parquet"), TABLE):
        with pytest.raises(InputError, match="more than 29 rows"):
            read_real(source)


@pytest.mark.parametrize(
    ("release", "holdout", "cause"),
    [
        ("nowhere.csv", None, "nowhere.csv: cannot be read"),
        (TABLE.add_prefix("x"), None, "The release: has no column in common"),
        (TABLE, TABLE[["age"]], "lacks the column 'town'"),
        (TABLE.to_numpy(), None, "must be a path, a DataFrame"),
    ],
)
def test_tables_that_do_not_belong_together(release, holdout, cause):
    with pytest.raises(InputError, match=cause):
        read_study(TABLE, release, holdout)


def commented(book):
    book.active["A2"].comment = openpyxl.comments.Comment("Secretville", "me")


def with_attributes():
    table = TABLE.copy()
    table.attrs = {"source": CSV * 5}
    return table.to_parquet()


HIDDEN = {
    "the column 'donor'": TABLE.assign(donor=TABLE.age).to_csv(index=False),
    "the column 'unnamed 1'": TABLE.set_axis(TABLE.age.tolist()).to_csv(),
    "the sheet 'More'": workbook(lambda book: second_sheet(book, "veryHidden")),
    "the comments on cells": workbook(commented),
    "the file 'b.csv' in the archive": archive(a=CSV, b="x"),
    "the file's metadata": with_attributes(),
    "the rows above or below the table": "44 Secretville 1 170 80\n\n" + CSV,
    "the many cells of 'age' that do not fit its type": CSV.replace("0,", "0 years,"),
}


@pytest.mark.parametrize("part", HIDDEN)
def test_what_a_release_holds_besides_its_table_is_unexamined(saved, part):
    assert read_like(saved(HIDDEN[part]), read_real(TABLE)).unexamined == (part,)


def test_a_frames_meaningful_index_is_a_column():
    release = read_like(TABLE.set_axis(TABLE.town.rename("home")), read_real(TABLE))
    assert release.unexamined == ("the column 'home'",)
    assert release.root.extras["home"][0] == "secretville"


def test_a_row_of_bad_cells_could_hide_a_copy():
    real = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 4))).add_prefix("m")
    release = real.astype(str)
    release.loc[7] += " units"
    assert "most cells do not fit" in read_like(release, read_real(real)).unexamined[0]


def test_labels_that_no_row_uses_are_kept_for_the_search(saved):
    towns = pd.Categorical(["Leeds"] * 30, ["Leeds", "Secretville"])
    release = read_like(saved(TABLE.assign(town=towns).to_parquet()), read_real(TABLE))
    assert release.root.notes == ("Secretville",)


@pytest.mark.parametrize(
    "content",
    [
        TABLE.to_csv(),
        TABLE.sample(frac=1, random_state=0).to_parquet(),
        TABLE.assign(row=range(1, 31), blank=None).to_csv(index=False),
        "Synthetic cohort, version 2\nMade 2024-05-01 12:30\n\n" + CSV,
        workbook(lambda book: book.create_sheet("Empty")),
    ],
    ids=range(5),
)
def test_row_numbers_titles_and_empty_sheets_change_nothing(saved, content):
    release = read_like(saved(content), read_real(TABLE))
    assert (release.unexamined, release.root.extras, len(release.root)) == ((), {}, 30)


def test_long_rows_and_long_cells_within_the_limits_are_read(saved):
    row = ",".join(["x" * 90_000] * 3)
    assert len(read_real(saved(f"a,b,c\n{row}\n{row}\n")).root) == 2

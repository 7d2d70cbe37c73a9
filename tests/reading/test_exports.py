"""What exports, vendors' programs and desktops do to a file."""

import os
import uuid
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import gatekeeper
from gatekeeper.data.load import read_like, read_real

N = 200
SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]


def people(seed, **columns):
    rng = np.random.default_rng(seed)
    seen = pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(0, 900, N), "D")
    labs = {f"lab{n}": rng.normal(75, 12, N).round(1) for n in range(8)}
    return pd.DataFrame({**labs, "seen": seen, "zip": rng.choice(["007", "012"], N), **columns})


def names(seed, parts=2):
    rows = np.random.default_rng(seed).choice(SYLLABLES, (N, parts, 4))
    return [" ".join(map("".join, row)) for row in rows]


def numbers(seed):
    return np.random.default_rng(seed).integers(10**8, 10**9, N)


def verdict(real, release):
    return gatekeeper.check(real, release, policy="privacy").verdict


REAL = people(0)
TEXT = REAL.to_csv(index=False)
DAYS = (REAL["seen"] - pd.Timestamp(0)).dt.days
HEADER, *ROWS = TEXT.splitlines()
EXPORTS = {
    "UTF-16 without a mark": TEXT.encode("utf-16-le"),
    "the same, big end first": TEXT.encode("utf-16-be"),
    "a title with commas": "St Mary, Ward 4, version 2.1, 2024-01-02 10:11\n" + TEXT,
    "a count below": TEXT + "Total: 200\n",
    "R's row numbers": "\n".join([HEADER, *(f"{n},{row}" for n, row in enumerate(ROWS, 1))]),
    "packed dates": REAL.to_csv(index=False, date_format="%Y%m%d"),
}


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_is_the_clean_table(saved, export):
    path, real = saved(EXPORTS[export]), read_real(REAL)
    for read in (read_real(path), read_like(path, real)):
        assert read.root.frame[list(REAL)].equals(real.root.frame)
        assert not read.unexamined


@pytest.mark.parametrize(
    "columns",
    [
        *({"seen": DAYS + zero} for zero in (0, 3653, 25_569)),
        *({"seen": DAYS * a_day} for a_day in (86_400, 86_400_000)),
        {"seen": REAL["seen"].astype(object).where(DAYS % 3 > 0, DAYS + 25_569)},
        {"zip": '="' + REAL["zip"] + '"'},
        {"zip": "'" + REAL["zip"]},
        {"id": np.arange(1001, 1001 + N)},
    ],
)
def test_a_programs_way_with_a_column_changes_nothing(columns):
    real = read_real(REAL)
    release = read_like(REAL.assign(**columns), real)
    assert release.root.frame.equals(real.root.frame)
    assert not release.unexamined


def test_years_are_not_taken_for_a_count_of_days():
    born = pd.Series(pd.date_range("1930", "2000", N))
    assert read_like(people(0, born=born.dt.year), read_real(people(0, born=born))).unexamined


def test_two_digit_births_stay_in_the_past():
    born = pd.date_range("1925", "2001", N).normalize()
    table = read_real(people(0, born=born.strftime("%d/%m/%y"))).root
    assert table.values("born").tolist() == (born - pd.Timestamp(0)).days.tolist()


def test_a_great_many_labels_keep_their_rows():
    ids = [f"P{n}" for n in range(60_000, 0, -1)]
    table = read_real(pd.DataFrame({"code": [*ids, " p7", ""], "x": 1.5})).root
    spellings = table.columns["code"].spellings
    assert [spellings[at] for at in table.labels("code")[:-1]] == [*ids, "P7"]
    assert table.labels("code")[-1] == -1


def dashed(seed):
    return [f"{n // 10**6}-{n // 10**4 % 100:02}-{n % 10**4:04}" for n in numbers(seed)]


def codes(seed):
    return [str(uuid.UUID(bytes=np.random.default_rng([seed, n]).bytes(16))) for n in range(N)]


@pytest.mark.parametrize(
    ("name", "make", "respell"),
    [
        ("admission_number", numbers, int),
        ("ssn", dashed, lambda text: text.replace("-", "")),
        ("id", lambda seed: [f"P{n}" for n in numbers(seed)], lambda text: f"SYN-{text[1:]}"),
        ("id", codes, lambda text: text.replace("-", "")),
        ("name", names, lambda text: ", ".join(text.split()[::-1])),
    ],
)
def test_an_identifier_is_found_however_it_is_spelt(name, make, respell):
    real = people(0, **{name: make(2)})
    assert verdict(real, people(1, **{name: [*map(respell, make(3))]})) == "pass"
    assert verdict(real, people(1, **{name: [*map(respell, make(2))]})) == "fail"


def test_a_name_in_two_columns_is_one_name():
    def named(seed, names_seed):
        first, last = np.random.default_rng(names_seed).choice(SYLLABLES, (2, N))
        return people(seed, first_name=first, last_name=last)

    assert (verdict(named(0, 2), named(1, 3)), verdict(named(0, 2), named(1, 2))) == (
        "pass",
        "fail",
    )


def test_a_few_typed_notes_among_stock_phrases_are_free_text():
    stock = ["No concerns", "Seen today", "Follow up", "Went home"] * (N // 4)
    notes = names(2, 9)[:3] + stock[3:]
    assert verdict(people(0, notes=notes), people(1, notes=stock)) == "pass"
    assert verdict(people(0, notes=notes), people(1, notes=notes)) == "fail"


NAME = names(2)[0]
EXTRAS = {
    "nothing": (lambda page: None, "pass"),
    "a stamp": (lambda page: setattr(page.parent.properties, "title", codes(0)[0]), "pass"),
    "a formula": (lambda page: page.cell(2, 1, "=1+75.3"), "inconclusive"),
    "a property": (lambda page: setattr(page.parent.properties, "title", NAME), "fail"),
    "a page footer": (lambda page: setattr(page.oddFooter.center, "text", NAME), "fail"),
    "a link": (lambda page: setattr(page["A2"], "hyperlink", f"file:{NAME}"), "fail"),
    "records": (lambda page: setattr(page.parent.properties, "title", ROWS[0]), "inconclusive"),
}


@pytest.mark.parametrize("extra", EXTRAS)
def test_the_rest_of_a_workbook_is_examined(tmp_path, extra):
    change, expected = EXTRAS[extra]
    with pd.ExcelWriter(tmp_path / "release.xlsx", engine="openpyxl") as writer:
        people(1).to_excel(writer, index=False)
        change(writer.book.active)
    assert verdict(people(0, name=names(2)), tmp_path / "release.xlsx") == expected


@pytest.mark.parametrize(
    ("name", "content", "is_examined"),
    [
        (".DS_Store", b"\0\0\0\1Bud1" + bytes(6000), True),
        ("__MACOSX/._table.csv", b"\0\5\x16\7" + bytes(60_000), True),
        ("Thumbs.db", ROWS[0].encode(), False),
        ("notes.txt", b"Hello", False),
    ],
    ids=range(4),
)
def test_what_a_desktop_leaves_behind(saved, tmp_path, name, content, is_examined):
    folder = saved(TEXT, "release/table.csv").parent
    saved(content, f"release/{name}")
    with ZipFile(tmp_path / "release.zip", "w") as archive:
        archive.writestr("table.csv", TEXT)
        archive.writestr(name, content)
    for release in (folder, tmp_path / "release.zip"):
        assert bool(read_like(release, read_real(REAL)).unexamined) != is_examined


def test_a_file_name_that_is_not_text_is_refused(saved):
    folder = saved(TEXT, os.fsdecode(b"release/caf\xe9.csv")).parent
    with pytest.raises(gatekeeper.GatekeeperError, match="not in UTF-8"):
        read_real(folder)

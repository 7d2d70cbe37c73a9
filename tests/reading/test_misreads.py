"""Files that could be misread without a word are read rightly, or refused."""

import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from gatekeeper.data.io import limits
from gatekeeper.data.io.write import to_frame
from gatekeeper.data.load import read_like, read_real
from gatekeeper.data.schema import Schema
from gatekeeper.errors import InputError

NAMES = {
    "cp1251": "Иванов Сергей,Петрова Анна,Смирнов Олег,Кузнецова Мария",
    "cp1250": "Jiří Dvořák,Łukasz Wiśniewski,Małgorzata Dąbrowska,Tomáš Černý,Zdeněk Růžička",
    "gbk": "王伟,李娜,张敏,刘洋",
    "cp1254": "Ayşe Yılmaz,Çağrı Doğan,Şükrü Aydın,Oğuz Işık,Barış Kılıç",  # noqa: RUF001
}
WESTERN = [
    "Jürgen Müller,Björn Größe,Käthe Schäfer,Jörg Krüger,Günter Weiß,Bärbel Köhler",
    "José Muñoz,María Peña,Iñigo Sánchez,Andrés Martínez,Begoña Díaz,Raúl Gómez",
    "µmol/L,37 °C,kg/m²,£5",
    "Crohn’s,Sjögren,naïve",
]


def table_of(names):
    return "n,who\n" + "".join(f"{n}.5,{who}\n" for n, who in enumerate(names.split(",") * 3))


def spellings(dataset):
    return set(dataset.root.columns["who"].spellings)


@pytest.mark.parametrize("encoding", NAMES)
def test_another_code_page_is_refused_until_it_is_named(cli, saved, encoding):
    text = table_of(NAMES[encoding])
    path, clean = saved(text.encode(encoding)), saved(text, "clean.csv")
    refusal = cli("schema", path)
    assert (refusal.exit_code, "--encoding" in refusal.stderr) == (2, True)
    assert cli("schema", path, "--encoding", encoding).exit_code == 0
    with pytest.raises(InputError, match="--encoding"):
        read_like(path, read_real(clean))
    for source, release in ((path, clean), (clean, path)):
        real = read_real(source, Schema(encoding=encoding))
        assert spellings(real) == set(NAMES[encoding].split(","))
        assert read_like(release, real).root.frame.equals(real.root.frame)


@pytest.mark.parametrize("names", WESTERN, ids=range(4))
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16", "utf-16-be"])
def test_unicode_and_windows_1252_need_no_option(saved, names, encoding):
    assert spellings(read_real(saved(table_of(names).encode(encoding)))) == set(names.split(","))


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [(None, "partly in UTF-8"), ("utf-8", "line 20 is not in utf-8"), ("rot13", "not the name")],
)
def test_a_stray_byte_never_turns_utf8_into_something_else(saved, encoding, cause):
    with pytest.raises(InputError, match=cause):
        read_real(saved(table_of(WESTERN[0]).encode() + b"1,caf\xe9\n"), Schema(encoding=encoding))


@pytest.mark.parametrize(
    "first", ["Qqq Zorbel,F,Leeds,Kuru", "Qqq Zorbel,F,Zog,Kuru", "Zorbel,X,Zog,kuru,QX1 234"]
)
def test_a_first_person_is_no_header(saved, first):
    rows = [f"Ann Lee{'a' * n},{'FM'[n % 2]},Leeds,Flu,AB{n} 1{n:02}" for n in range(20)]
    if first.count(",") == 4:
        first = first.replace(",X,", ",F,")
    else:
        rows = [row.rpartition(",")[0] for row in rows]
    path = saved("\n".join([first, *rows]))
    for source in (path, pd.read_csv(path)):
        with pytest.raises(InputError, match="looks like data") as refusal:
            read_real(source)
        assert "Zorbel" not in str(refusal.value)


def test_a_header_may_be_one_of_its_own_labels(saved):
    rows = ["Smoker,Sex,Town", *["Smoker,F,Leeds", "Never,M,York"] * 5]
    assert list(read_real(saved("\n".join(rows))).root.columns) == ["Smoker", "Sex", "Town"]


@pytest.mark.parametrize(
    ("kind", "display", "count", "cell"),
    [
        ("dta", "%tdDD/NN/CCYY", 22276, "2020-12-27"),
        ("dta", "%tcHH:MM", 22276.5 * 86_400_000, "2020-12-27 12:00"),
        ("dta", "%tm", 731, "2020-12-01"),
        ("dta", "%tq", 243, "2020-10-01"),
        ("dta", "%tw", 3121, "2020-01-08"),
        ("xport", "MONYY7.", 22276, "2020-12-27"),
        ("xport", "YYMMDDN8.", 22276, "2020-12-27"),
        ("xport", "E8601DT19.", 22276.5 * 86_400, "2020-12-27 12:00"),
        ("sav", "MOYR8", 160_051 * 86_400, "2020-12-27"),
        ("por", "ADATE10", 160_051 * 86_400, "2020-12-27"),
    ],
)
def test_a_count_in_a_date_format_is_a_date(tmp_path, kind, display, count, cell):
    frame = pd.DataFrame({"X": [count, np.nan], "N": [1.0, 2.0]})
    getattr(pyreadstat, f"write_{kind}")(frame, tmp_path / "t", variable_format={"X": display})
    read = to_frame(read_real(tmp_path / "t").root)
    assert (read.X[0], read.X.isna()[1], read.N.tolist()) == (pd.Timestamp(cell), True, [1, 2])


def test_a_sas_time_is_a_time_of_day(tmp_path):
    frame = pd.DataFrame({"X": np.arange(12) * 3660.0})
    pyreadstat.write_xport(frame, tmp_path / "t", variable_format={"X": "TIME8."})
    assert to_frame(read_real(tmp_path / "t").root).X[11] == "11:11:00"


@pytest.mark.parametrize(("encoding", "word"), [("latin-1", "Zürich"), ("utf-8", "Київ")])
def test_a_transport_file_does_not_say_its_encoding(saved, tmp_path, encoding, word):
    room = "x" * len(word.encode(encoding))
    pyreadstat.write_xport(pd.DataFrame({"who": [room, "Bern"]}), tmp_path / "t")
    content = (tmp_path / "t").read_bytes().replace(room.encode(), word.encode(encoding))
    assert spellings(read_real(saved(content))) == {word, "Bern"}


def test_a_wide_missing_range_is_blank_but_hides_nothing_in_a_release(tmp_path):
    frame = pd.DataFrame({"pay": [*range(30), *range(900, 930)], "n": 1.5})
    path = tmp_path / "t.sav"
    pyreadstat.write_sav(frame, path, missing_ranges={"pay": [{"lo": 900, "hi": 999}]})
    real = read_real(path)
    assert np.isnan(real.root.values("pay")).tolist() == [False] * 30 + [True] * 30
    assert not read_like(path, real).unexamined
    assert "declares missing" in read_like(path, read_real(frame)).unexamined[0]


def test_old_parquet_timestamps_and_nested_values(tmp_path):
    ends = pa.array(np.array(["9999-12-31", "2020-01-01"], "M8[us]"))
    table = pa.table({"end": ends, "tags": [["a"], ["b", "c"]], "at": [{"x": "p"}, {"x": "q"}]})
    pq.write_table(table, tmp_path / "t", row_group_size=1, use_deprecated_int96_timestamps=True)
    read = to_frame(read_real(tmp_path / "t").root)
    assert (read.end[0].year, read.tags[1], read["at"][0]) == (9999, "['b', 'c']", "{'x': 'p'}")


def workbook(rows, merged=()):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(content)
    return content.getvalue()


def test_merged_cells_hold_the_value_that_they_show(saved):
    rows = [["Ward round"], ["ward", "BP", None], [None, "sys", "dia"]]
    rows += [["A", 120, 80], [None, 130, 85], ["B", 90, None], [None, 140, 95]]
    merged = ["A1:C1", "A2:A3", "B2:C2", "A4:A5", "A6:A7", "B6:C6"]
    read = to_frame(read_real(saved(workbook(rows, merged))).root)
    assert read.to_dict("list") == {
        "ward": ["A", "A", "B", "B"],
        "BP sys": [120, 130, 90, 140],
        "BP dia": [80, 85, 90, 95],
    }


def test_merged_cells_in_opendocument(saved):
    def cell(text, more=""):
        kind = 'office:value-type="string"'
        return f"<table:table-cell {kind}{more}><text:p>{text}</text:p></table:table-cell>"

    rows = [
        cell("ward") + cell("n"),
        cell("A", ' table:number-rows-spanned="2"') + cell(1),
        "<table:covered-table-cell/>" + cell(2),
    ]
    page = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{page}</table:table>')
    assert to_frame(read_real(saved(content.getvalue())).root).ward.tolist() == ["A", "A"]


def test_error_values_are_blanks_and_no_damage(saved):
    rows = [["a", "b"], [1, "#DIV/0!"], [2, 5]]
    for content in (workbook(rows), "a,b\n1,#DIV/0!\n2,5\n"):
        np.testing.assert_equal(read_real(saved(content)).root.values("b"), [np.nan, 5])
    with pytest.raises(InputError, match="only blanks and error values"):
        read_real(saved(workbook([["#REF!", "#N/A"]] * 3)))


def test_an_old_workbook_is_not_examined_beyond_its_cells(shared):
    path = shared / "data/awkward/CTG.xls"
    release = read_like(path, read_real(path, sheet="Raw Data"), "Raw Data")
    assert "all but the cells of an .xls or .xlsb workbook" in release.unexamined


def test_the_machines_memory_is_the_limit(saved, tmp_path, monkeypatch):
    limits.require_shape("a register", 30_000_000, 2, 0)
    monkeypatch.setattr(limits, "memory", lambda: 2**28)
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(2**28)
    constant = pa.table({"x": pa.repeat(pa.scalar(True), 2 * 10**7)})
    pq.write_table(constant, tmp_path / "long.parquet")
    for name in ("large.csv", "long.parquet"):
        with pytest.raises(InputError, match=r"GB of memory to read, and this machine has 0\.3 GB"):
            read_real(tmp_path / name)


VISITS = pd.DataFrame({"id": np.arange(60) % 20, "x": np.arange(60) / 4, "site": [*"ab"] * 30})


def test_a_partitioned_folder_is_one_table(saved, tmp_path):
    VISITS.to_parquet(tmp_path / "parts", partition_cols=["site"], index=False)
    saved("", "parts/_SUCCESS")
    saved(b"crc\0\0\0\2\0", "parts/._SUCCESS.crc")
    pq.write_metadata(pa.Schema.from_pandas(VISITS), tmp_path / "parts/_common_metadata")
    real = read_real(VISITS.sort_values("site", kind="stable"))
    for read in (read_real(tmp_path / "parts"), read_like(tmp_path / "parts", real)):
        assert read.root.frame.equals(real.root.frame)
        assert (read.unexamined, len(read.files)) == ((), 5)
    for name in ("site=a/more.csv", ".more.crc"):
        saved(b"crc\0\0\0\2\0Secretville", f"parts/{name}")
        assert f"the file '{name}'" in read_like(tmp_path / "parts", real).unexamined


def test_a_partitioned_table_among_others(saved, tmp_path):
    saved(pd.DataFrame({"id": range(20), "age": 50}).to_csv(index=False), "in/patients.csv")
    for part in range(12):
        saved(VISITS[part * 5 :][:5].to_parquet(index=False), f"in/visits/part-{part}.parquet")
    assert read_real(tmp_path / "in").tables["visits"].values("x").tolist() == VISITS.x.tolist()
    saved(VISITS[["x"]].to_parquet(), "in/visits/part-12.parquet")
    with pytest.raises(InputError, match="the same columns"):
        read_real(tmp_path / "in")

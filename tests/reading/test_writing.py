import csv
import json

import numpy as np
import pandas as pd
import pytest

from gatekeeper.data.io.write import to_frame, write_dataset
from gatekeeper.data.load import read_like, read_real
from gatekeeper.errors import InputError

SOURCE = """\
id,zip,age,temp,abeta,smoker,seen,=remark
1,00123,40,36.6,">1,700",TRUE,27/12/2020,=1+2
2,04500,,37,<200,FALSE,01/02/2021,-ve
3,00123,51,-0.5,950,,,"Say ""no"", twice"
4,99000,62,38.1,1200,TRUE,13/03/2021,@home
5,99000,62,38.1,300,TRUE,13/03/2021,
"""


def test_a_table_is_written_as_its_source_spells_it_but_no_cell_runs(saved, tmp_path):
    write_dataset(read_real(saved(SOURCE)), tmp_path / "out.csv")
    safe = SOURCE.replace(",=", ",'=").replace(",-v", ",'-v").replace(",@", ",'@")
    assert (tmp_path / "out.csv").read_text() == safe


@pytest.mark.parametrize(
    "name", ["a.csv", "a.TSV", "a.csv.gz", "a.tsv.bz2", "a.csv.xz", "a.parquet"]
)
def test_what_is_written_reads_back_and_repeats(saved, tmp_path, name):
    real = read_real(saved(SOURCE))
    for folder in "ab":
        write_dataset(real, tmp_path / folder / name)
    assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    pd.testing.assert_frame_equal(
        read_like(tmp_path / "a" / name, real).root.frame, real.root.frame
    )


def test_a_frame_keeps_its_types():
    frame = pd.DataFrame({"n": [1, 2], "x": [0.5, np.nan], "b": [True, False], "s": ["A", None]})
    frame["t"] = pd.to_datetime(["2020-01-01 10:30", None]).as_unit("ms")
    pd.testing.assert_frame_equal(to_frame(read_real(frame).root), frame)


@pytest.mark.parametrize(("name", "cause"), [("table.csv", "exists"), ("a.docx", "format")])
def test_writing_refuses(saved, tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        write_dataset(read_real(saved(SOURCE)), tmp_path / name)


def rows_of(path, separator=","):
    return list(csv.reader(path.read_text().splitlines(), delimiter=separator))


def test_split_keeps_every_cell_and_is_in_the_ledger(cli, saved, tmp_path):
    lines = [";Weight;note", *(f"{n};{n},50; Ward {n % 3}" for n in range(100))]
    real = saved("\n".join(lines))
    assert cli("split", real, "--train", "t.csv", "--holdout", "h.csv").exit_code == 0
    train, holdout = rows_of(tmp_path / "t.csv", ";"), rows_of(tmp_path / "h.csv", ";")
    assert 5 < len(holdout) < 35
    assert train[0] == holdout[0]
    assert sorted(train + holdout[1:]) == sorted(rows_of(real, ";"))
    assert (tmp_path / "h.csv").stat().st_mode & 0o077 == 0
    assert [entry["kind"] for entry in json.loads(cli("ledger", "list", "--json").stdout)][
        -1
    ] == "split"
    for seed, is_same in ((0, True), (1, False)):
        cli("split", real, "--train", f"t{seed}.csv", "--holdout", f"h{seed}.csv", "--seed", seed)
        assert (rows_of(tmp_path / f"h{seed}.csv", ";") == holdout) == is_same


@pytest.mark.parametrize("repeats", [3, 300])
def test_split_keeps_a_person_whole(cli, saved, repeats):
    table = pd.DataFrame({"patient_id": np.r_[:100, np.arange(repeats) % 100], "x": 0.5})
    real = saved(table.to_csv(index=False))
    for seed in range(4):
        parts = f"t{seed}.csv", f"h{seed}.csv"
        cli("split", real, "--train", parts[0], "--holdout", parts[1], "--size", 50, "--seed", seed)
        train, holdout = (set(pd.read_csv(part).patient_id) for part in parts)
        assert (len(train), len(holdout), len(train | holdout)) == (50, 50, 100)


def test_split_parts_linked_tables_by_person(cli, saved):
    saved(pd.DataFrame({"id": range(40), "age": 50}).to_csv(index=False), "in/patients.csv")
    visits = saved(
        pd.DataFrame({"id": np.arange(120) % 40, "x": 1}).to_parquet(), "in/visits.parquet"
    )
    assert cli("split", visits.parent, "--train", "t", "--holdout", "h", "--size", 8).exit_code == 0
    for part, people in (("t", 32), ("h", 8)):
        dataset = read_real(part)
        assert (len(dataset.persons), len(dataset.tables["visits"])) == (people, 3 * people)


@pytest.mark.parametrize(
    "options",
    [("--holdout", "table.csv"), ("--holdout", "t.csv"), ("--holdout", "h.csv", "--size", 5)],
)
def test_split_refuses_and_leaves_nothing(cli, saved, tmp_path, options):
    assert cli("split", saved(SOURCE), "--train", "t.csv", *options).exit_code == 2
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("table.csv", SOURCE)]

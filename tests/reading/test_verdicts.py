"""Awkward files and tables, from end to end."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import gatekeeper
from gatekeeper.data.io.write import write_dataset
from gatekeeper.data.load import read_like, read_real

AWKWARD = {
    "AirQualityUCI.csv": (None, 9357, {"date": 1, "number": 5, "integer": 9}),
    "CTG.xls": (
        "Raw Data",
        2126,
        {"category": 1, "date": 1, "identifier": 1, "integer": 35, "number": 2},
    ),
    "electric.sav": (
        None,
        240,
        {"identifier": 1, "category": 3, "integer": 7, "number": 1, "boolean": 1},
    ),
    "pbc.dta": (None, 659, {"number": 7, "integer": 16, "identifier": 1}),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_file_is_read_and_its_clean_copy_fails(shared, tmp_path, name):
    path, (sheet, rows, types) = shared / "data" / "awkward" / name, AWKWARD[name]
    real = read_real(path, sheet=sheet)
    assert (len(real.root), Counter(c.type for c in real.root.columns.values())) == (rows, types)
    write_dataset(real, tmp_path / "clean.csv")
    result = gatekeeper.check(path, tmp_path / "clean.csv", policy="privacy", sheet=sheet)
    assert {ruling.id: ruling.outcome for ruling in result.decision.rulings}["copies"] == "fail"


def test_bad_cells_in_a_vendors_release_are_findings(shared):
    folder = shared / "data" / "shoppers"
    release = read_like(folder / "releases" / "gretel.csv.gz", read_real(folder / "train.csv.gz"))
    assert (sum(map(len, release.root.misfits.values())), release.unexamined) == (327, ())


@pytest.mark.parametrize(("name", "people"), [("pbc", 312), ("nafld", 17_549)])
def test_public_linked_tables_need_no_schema(shared, name, people):
    real = read_real(shared / "data" / name)
    assert (real.root.name, len(real.persons)) == ("patients", people)
    assert all(table.schema.order for table in list(real.tables.values())[1:])


def numeric(rng, n=400, columns=5):
    return pd.DataFrame(rng.normal(50, 10, (n, columns)).round(3)).add_prefix("m")


def labelled(rng, n=400):
    return pd.DataFrame(rng.choice(list("abcdef"), (n, 10))).add_prefix("c")


ODD = {
    "constant and blank": lambda rng: numeric(rng).assign(one=1, same="a", none=None),
    "many labels": lambda rng: numeric(rng, 8000).assign(
        code=np.char.add("k", rng.integers(5000, size=8000).astype(str))
    ),
    "a label of its own": lambda rng: numeric(rng).assign(
        ward=[f"w{rng.integers(1000)}", *rng.choice(list("abc"), 399)]
    ),
    "no numbers": labelled,
    "no labels": numeric,
    "one column": lambda rng: pd.DataFrame({"x": rng.normal(size=400)}),
    "wide": lambda rng: numeric(rng, 120, 150),
    "infinities": lambda rng: numeric(rng).mask(rng.random((400, 5)) < 0.01, np.inf),
    "names": lambda rng: numeric(rng, columns=4).set_axis(
        ["BP [mmHg]", "年齢", 'a"b', "<i>"], axis=1
    ),
}


@pytest.mark.parametrize("case", ODD)
def test_odd_tables_get_the_right_verdict(cli, tmp_path, monkeypatch, case):
    monkeypatch.setenv("GATEKEEPER_DEBUG", "1")
    for seed, name in enumerate(("real.csv", "honest.csv")):
        ODD[case](np.random.default_rng(seed)).to_csv(tmp_path / name, index=False)
    for release, verdict in (("honest.csv", "pass"), ("real.csv", "fail")):
        output = cli("check", "real.csv", release, "--json", "--no-report").stdout
        result = json.loads(output, parse_constant=pytest.fail)
        assert result["verdict"] == verdict, [
            r for r in result["rules"] if r["outcome"] in ("fail", "inconclusive")
        ]

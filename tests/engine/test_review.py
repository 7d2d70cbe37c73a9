import json
import re

import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from gatekeeper.data.load import read_study
from gatekeeper.stats.agreement import kappa
from gatekeeper.workflows.review import draw, review_page

REQUIRED = """
[rules.review]
measure = "review.kappa"
fail = { above = 0.2 }
"""


def sheet_of(page):
    return json.loads(re.search(r'id="sheet">(.*?)</script>', page)[1])


def test_kappa_is_cohens():
    truths, guesses = [True] * 30 + [False] * 20, [True] * 21 + [False] * 24 + [True] * 5
    value, low, high = kappa(truths, guesses)
    assert value == pytest.approx(cohen_kappa_score(truths, guesses))
    assert low < value < high


def test_only_content_can_betray_a_record(cohort):
    real = cohort["real"]
    respelt = real.assign(sex=real["sex"].str.upper(), weight=real["weight"] + 0.00123)
    source, release, _ = read_study(real, respelt)
    sheet = sheet_of(review_page(source, release, 100, seed=0))
    cards = [dict(record[0]["columns"]) for record in sheet["records"]]
    assert set(sheet) == {"sheet", "seed", "records"}
    assert draw(source, release, 100, seed=0).is_real.sum() == 50
    assert {card["sex"] for card in cards} == {"Female", "Male"}
    assert all(re.fullmatch(r"(\d+\.\d)?", card["weight"]) for card in cards)


def test_times_units_and_worded_results_are_shown_as_the_source_writes_them():
    written = {
        "arrived": [f"{8 + n % 9:02}:{n:02}" for n in range(60)],
        "dose": [f"{n * 5} mg" for n in range(60)],
        "titre": [f"{n}.5" if n % 6 else "negative" for n in range(60)],
    }
    source, release, _ = read_study(pd.DataFrame(written), pd.DataFrame(written))
    for record in sheet_of(review_page(source, release, 120, seed=0))["records"]:
        assert all(cell in written[name] for name, cell in record[0]["columns"])


def test_a_reader_answers_in_a_browser_and_a_policy_requires_it(cli, cohort, files, page):
    hostile = "</script><img src=x onerror=alert(1)>"
    for name in ("real", "honest"):
        cohort[name].rename(columns={"age": hostile}).to_csv(files / f"{name}.csv", index=False)
    assert cli("review", "real.csv", "honest.csv", "--records", 20).exit_code == 0
    assert (files / "review.html").stat().st_mode & 0o777 == 0o600
    truths = draw(*read_study("real.csv", "honest.csv")[:2], 20, seed=0).is_real

    page.goto((files / "review.html").as_uri())
    assert "holds real people" in page.inner_text("body")
    page.fill("#reader", "First reader")
    page.keyboard.press("Enter")
    assert hostile in page.inner_text("main")
    page.keyboard.press("s" if truths[0] else "r")
    page.keyboard.press("ArrowLeft")
    for number, is_real in enumerate(truths):
        page.keyboard.press("r" if is_real else "s")
        if number == 7:
            page.reload()
            assert page.inner_text("#place") == "Record 9 of 20"
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(files / "answers.json")

    scored = cli("review", "real.csv", "honest.csv", "--score", "answers.json")
    assert "First reader: κ = 1.00" in scored.stdout
    (files / "p.toml").write_text(REQUIRED)
    check = ("check", "real.csv", "honest.csv", "--policy", "p.toml", "--no-report")
    assert cli(*check).exit_code == 3
    assert cli(*check, "--review", "answers.json").exit_code == 1
    assert cli(*check[:-1], "--review", "answers.json", "--out", "d").exit_code == 1
    rerun = ("verify", "d", "--release", "honest.csv", "--rerun", "real.csv")
    assert "as the dossier says" in cli(*rerun, "--review", "answers.json").stdout
    assert (cli(*rerun).exit_code, "--review" in cli(*rerun).stderr) == (2, True)
    assert cli(*check, *["--review", "answers.json"] * 2).exit_code == 2
    assert cli(*check, "--review", "p.toml").exit_code == 2
    assert (
        "other files" in cli("review", "honest.csv", "real.csv", "--score", "answers.json").stderr
    )

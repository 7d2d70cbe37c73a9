"""The review page, in Chromium, as readers really use it."""

import json

import numpy as np
import pandas as pd
import pytest

from gatekeeper.data.load import read_study
from gatekeeper.workflows.review import review_page

RECORDS = 20


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    cells = np.random.default_rng(0).normal(size=(2, 30, 40)).round(1)
    real, release, _ = read_study(*(pd.DataFrame(side).add_prefix("vital ") for side in cells))
    path = tmp_path_factory.mktemp("review") / "review.html"
    path.write_text(review_page(real, release, RECORDS, seed=0), "utf-8")
    return path.as_uri()


def start(page, address, reader, keys=""):
    page.goto(address)
    page.get_by_label("Your name").fill(reader)
    page.get_by_role("button", name="Start").click()
    page.keyboard.type(keys)


def place(page):
    return page.inner_text("#place")


def save(page):
    with page.expect_download() as download:
        page.click("#save")
    return json.loads(download.value.path().read_text())


def test_a_newcomer_is_told_what_to_do_and_that_the_answers_were_saved(page, address):
    page.goto(address)
    assert f"You will see {RECORDS} records" in page.inner_text("body")
    assert page.is_hidden("#no-storage")
    start(page, address, "Ada", "r" * RECORDS)
    assert save(page)["called_real"] == [True] * RECORDS
    assert "Saved as review-answers.json" in page.inner_text("#status")


def test_a_second_reader_inherits_neither_answers_nor_a_name(page, address):
    start(page, address, "Ada", "r" * RECORDS)
    save(page)
    page.reload()
    assert "Ada" not in page.inner_text("body") + page.input_value("#reader")
    start(page, address, "Ben", "s" * RECORDS)
    saved = save(page)
    assert (saved["reader"], saved["called_real"]) == ("Ben", [False] * RECORDS)


def test_a_reader_can_start_afresh_or_hand_over_half_way(page, address):
    start(page, address, "<i>Ada", "rrr")
    page.click("#leave")
    page.fill("#reader", "Ben")
    page.keyboard.press("Enter")
    page.keyboard.type("s")
    assert place(page) == "Record 2 of 20"
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("#restart")
    assert place(page) == "Record 1 of 20"
    page.click("#leave")
    page.get_by_role("button", name="I am <i>Ada").click()
    assert place(page) == "Record 4 of 20"


def test_a_double_click_answers_one_record(page, address):
    start(page, address, "Ada")
    page.dblclick("#real")
    assert place(page) == "Record 2 of 20"


def test_an_old_tab_does_not_overwrite_newer_progress(page, address):
    start(page, address, "Ada", "r")
    start(newer := page.context.new_page(), address, "Ada", "sss")
    assert place(newer) == "Record 5 of 20"
    page.wait_for_function("() => stored('Ada').version === 4")
    page.click("#real")
    assert place(page) == "Record 5 of 20"
    assert "another tab" in page.inner_text("#status")
    page.keyboard.type("r" * 16)
    assert save(page)["called_real"][:5] == [True, False, False, False, True]


def test_after_back_there_is_a_way_forward(page, address):
    start(page, address, "Ada", "rs")
    page.click("#back")
    page.keyboard.press("ArrowLeft")
    assert page.get_attribute("#real", "aria-pressed") == "true"
    page.click("#forward")
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    assert place(page) == "Record 3 of 20"


def test_the_next_record_opens_at_its_top(page, address):
    page.set_viewport_size({"width": 360, "height": 600})
    start(page, address, "Ada")
    assert page.evaluate("scrollTo(0, 500), scrollY") == 500
    page.keyboard.type("r")
    assert page.evaluate("[scrollY, document.documentElement.scrollWidth]") == [0, 360]


def test_refused_storage_gives_a_warning_and_the_review_still_works(page, address):
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('refused') }")
    start(page, address, "Ada", "s" * RECORDS)
    assert "does not let the page keep your progress" in page.inner_text("body")
    assert save(page)["called_real"] == [False] * RECORDS

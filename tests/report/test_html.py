"""The HTML report and the notebook view, in a real browser."""

from dataclasses import replace

import numpy as np
import pytest

import gatekeeper
from gatekeeper.model.record import Custody
from gatekeeper.plugin import Estimate, Measurement
from gatekeeper.report.formats.templating import notebook_view, render_html
from tests.report.scenes import GAP, RATE, cohort, disclosed, fidelity_policy, profiles

HOSTILE = "</td><script>document.title='run'</script>\"'"
GAPS = {"age": 0.2, HOSTILE: 0.03, "ward": 0.6, "died": 0.1}
LAPTOP, PHONE = {"width": 1280, "height": 640}, {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def record():
    gap = replace(GAP, term="total variation distance", advice="Keep the labels.")
    gaps = Measurement.of_parts(gap, {name: Estimate(value) for name, value in GAPS.items()})
    rate = Measurement(RATE, Estimate(0.2512, 0.2108, 0.2977, 0.1234))
    shown = disclosed(gaps, rate, profiles, real=cohort().rename(columns={"weight": HOSTILE}))
    custody = Custody(signer="Dr Who", fingerprint="ab" * 32, source_digest="c", ledger_head="d")
    return shown.model_copy(update={"custody": custody})


@pytest.fixture
def report(page, record, tmp_path):
    def opened(shown=record, size=LAPTOP):
        (file := tmp_path / "report.html").write_text(render_html(shown), encoding="utf-8")
        page.set_viewport_size(size)
        page.goto(file.as_uri())
        return page

    return opened


def focused(page):
    return page.evaluate("document.activeElement.id")


def test_tables_sort_and_nothing_is_fetched_or_run(page, report):
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    section = report().locator("section:has(#figures)")
    parts = section.locator("tbody tr:visible td:nth-child(2)")
    assert parts.all_inner_texts() == ["ward", "age", "died", HOSTILE, ""]
    section.get_by_role("button", name="Measured").click()
    assert parts.all_inner_texts() == [HOSTILE, "died", "age", "", "ward"]
    assert page.title().startswith("Release dossier")
    assert (requests, errors) == ([page.url], [])


def test_a_failed_rule_leads_to_its_finding_and_that_to_its_column(report):
    page = report()
    page.get_by_role("searchbox").fill("no such thing")
    page.get_by_role("link", name="Columns differ.").click()
    assert focused(page) == "rule-gap"
    page.locator("#rule-gap").get_by_role("link", name="ward").click()
    assert page.evaluate("document.activeElement.dataset.panel") == "ward"


def test_contents_move_the_focus_and_can_be_gone_back_from(report):
    page = report()
    page.locator(".contents").get_by_role("link", name="Methods").click()
    assert (focused(page), page.url.rpartition("#")[2]) == ("methods", "methods")
    page.go_back()
    assert page.url.endswith("report.html")


def test_the_filter_takes_in_the_charts_and_fail_finds_only_what_failed(report):
    page = report()
    panels = page.locator(".panels > div:visible")
    assert panels.count() == 4
    page.get_by_role("searchbox").fill("AGE")
    assert [panel.get_attribute("data-panel") for panel in panels.all()] == ["age"]
    page.get_by_role("searchbox").fill("fail")
    assert page.locator(".measures tbody tr:visible .badge").all_inner_texts() == ["Fail"]
    every = page.locator("section:has(#figures) tbody tr:visible td:nth-child(2)")
    assert every.all_inner_texts() == ["ward"]
    assert [panel.get_attribute("data-panel") for panel in panels.all()] == ["ward"]


@pytest.mark.parametrize("width", [320, 540, 800])
def test_names_and_numbers_are_whole_on_a_narrow_screen(report, width):
    page = report(size={**PHONE, "width": width})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for name in page.locator(".measures td.name").all():
        assert name.bounding_box()["width"] > 200
    cut = "cells => cells.filter(c => c.scrollWidth > c.clientWidth + 1).map(c => c.innerText)"
    assert page.locator("td.number").evaluate_all(cut) == []


def test_what_to_do_next_is_on_a_laptops_first_screen(report):
    steps = report().locator(".next").bounding_box()
    assert steps["y"] + steps["height"] < LAPTOP["height"]


def test_the_page_does_not_claim_to_be_signed(report):
    text = report().inner_text("body")
    assert "Signed by" not in text
    assert "This page is not signed" in text


def test_table_one_sorts_by_the_gap_and_shows_a_missed_heap(report):
    """The release smears the zeros, which changes no mean and no share of a wide bin."""
    gain = np.random.default_rng(0).integers(2000, 20000, 400) * (np.arange(400) < 120)
    real, release = (
        cohort().assign(gain=gain),
        cohort(seed=1).assign(gain=gain + gain.argsort() % 9),
    )
    page = report(gatekeeper.check(real, release, policy=fidelity_policy()).disclosed())
    table = page.locator(".table-one")
    table.get_by_role("button", name="Column").click()
    table.get_by_role("button", name="Excess gap").click(click_count=2)
    worst = table.locator("tbody tr").first.inner_text()
    assert worst.startswith("gain")
    assert "exactly 0" in worst
    assert "=0" in page.locator("[data-panel=gain]").text_content()


def test_the_notebook_view_keeps_its_styles_and_links_to_itself(page, record):
    page.set_content(f"<h1>Notebook</h1><div>{notebook_view(record)}</div>")
    frame = page.frame_locator("iframe")
    frame.locator(".contents").get_by_role("link", name="Methods").click()
    assert frame.locator(":focus").inner_text() == "Methods"
    assert frame.locator(".banner .word").inner_text() == "Failed"
    assert page.evaluate("document.styleSheets.length") == 0

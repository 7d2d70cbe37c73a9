"""The HTML report and the notebook view, in a real browser."""

from gatekeeper.plugin import Estimate, Measurement
from gatekeeper.report.formats.html import notebook_view, render_html
from tests.report.scenes import GAP, cohort, disclosed, profiles

HOSTILE = "</td><script>document.title='run'</script>"
GAPS = {"age": 0.2, HOSTILE: 0.03, "ward": 0.6, "died": 0.1}


def record():
    gaps = Measurement.of_parts(GAP, {name: Estimate(gap) for name, gap in GAPS.items()})
    return disclosed(gaps, profiles, real=cohort().rename(columns={"weight": HOSTILE}))


def test_tables_sort_and_filter_and_nothing_is_fetched_or_run(page, tmp_path):
    (file := tmp_path / "report.html").write_text(render_html(record()), encoding="utf-8")
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(file.as_uri())
    section = page.locator("section:has(#figures)")
    parts = section.locator("tbody tr:visible td:nth-child(2)")
    assert parts.all_inner_texts() == ["ward", "age", "died", HOSTILE]
    section.get_by_role("button", name="Measured").click()
    assert parts.all_inner_texts() == [HOSTILE, "died", "age", "ward"]
    section.get_by_role("button", name="Column or part").click(click_count=2)
    assert parts.all_inner_texts()[:3] == ["ward", "died", "age"]
    section.get_by_role("searchbox").fill("WAR")
    assert parts.all_inner_texts() == ["ward"]
    assert page.title().startswith("Release dossier")
    assert (requests, errors) == ([file.as_uri()], [])


def test_the_notebook_view_keeps_its_styles_to_itself(page):
    page.set_content(f"<h1>Notebook</h1><div>{notebook_view(record())}</div>")
    assert page.frame_locator("iframe").locator(".banner .word").inner_text() == "Failed"
    assert page.evaluate("document.styleSheets.length") == 0

"""The terminal, the vendor's note, pipelines' files, findings and result.json."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

import gatekeeper
from gatekeeper.data.schema import Schema
from gatekeeper.plugin import Diagnosis, Estimate, Flagged, Lack, Measurement, Unavailable
from gatekeeper.report.disclosure import Disclosed, disclose
from gatekeeper.report.formats.feedback import feedback_note
from gatekeeper.report.formats.findings import findings_csv
from gatekeeper.report.formats.junit import junit_xml
from gatekeeper.report.formats.markdown import markdown_summary
from gatekeeper.report.formats.pdf import render_pdf
from gatekeeper.report.formats.templating import render_html
from gatekeeper.report.formats.terminal import print_summary
from tests.report.scenes import COPIED, GAP, RATE, cohort, disclosed, pages_of, result

HOSTILE = "[bold]<b>@all|*x*\x1b[2J"


@pytest.fixture(scope="module")
def mixed():
    return disclosed(
        Measurement(COPIED, Estimate(37), diagnosis=Diagnosis("Word for word.", ("ward",))),
        Unavailable(RATE, Lack.EVIDENCE, "Only 23 people."),
        Measurement.of_parts(GAP, {HOSTILE: Estimate(0.77, reference=0.031), "age": Estimate(0.1)}),
        real=cohort().rename(columns={"weight": HOSTILE}),
    )


@pytest.fixture(scope="module")
def leaky():
    real = cohort(500).assign(name=[f"Patient Zq{n}x" for n in range(500)])
    real.loc[:2, "ward"] = "Xanadu"
    real.loc[3, "weight"], real.loc[4, "age"] = 98765.4, -4321
    release = pd.concat([real, *[real[:5]] * 15])
    holdout = cohort(400, 1).assign(name=[f"Patient Zq{n}y" for n in range(400)])
    schema = Schema(subgroups=["ward"])
    checked = gatekeeper.check(real, release, holdout=holdout, target="died", schema=schema)
    return disclose(checked)


def test_a_planted_label_extreme_and_name_appear_in_no_output(leaky, capsys):
    print_summary(leaky)
    unsigned = leaky.model_dump_json(exclude={"release", "policy"})
    written = (render_html, feedback_note, junit_xml, markdown_summary)
    outputs = [unsigned, capsys.readouterr().out, *pages_of(render_pdf(leaky).pdf)]
    text = " ".join([*outputs, *(write(leaky) for write in written)])
    assert leaky.verdict == "fail"
    assert "North" in text
    assert not re.search(r"xanadu|zq\d|\b98,?[78]\d\d\b|[-−]4,?3\d\d\b", text, re.IGNORECASE)


def test_result_json_reads_back_the_same(leaky):
    assert Disclosed.model_validate_json(leaky.model_dump_json()) == leaky


def test_the_published_schema_is_current():
    """To renew it: write the expected text to the file."""
    path = Path(__file__).parents[2] / "docs" / "result.schema.json"
    assert json.loads(path.read_text(encoding="utf-8")) == Disclosed.model_json_schema()


def test_the_terminal_gives_rules_and_verdict_and_keeps_names_as_text(mixed, capsys):
    print_summary(mixed)
    out = capsys.readouterr().out
    assert re.search(r"fail +gap +0\.7\d+ +0\.0\d+", out)
    assert "[bold]<b>" in out
    assert "\x1b" not in out
    assert out.splitlines()[-1] == "FAIL under 'trial'. Do not release. It may expose real people."


def test_the_feedback_note_names_rules_columns_and_advice_and_no_number(mixed):
    note = feedback_note(mixed)
    for expected in (
        "'copied'",
        "Likely cause: Word for word.",
        "Columns: ward",
        "What to change: Stop copying.",
        "'rate'",
    ):
        assert expected in note
    assert not re.search(r"\d", re.sub(r"SHA-256.*|\[2J", "", note))


def test_no_shipped_metric_puts_a_number_in_the_feedback_note(leaky):
    assert not re.search(r"\d", re.sub(r"SHA-256.*", "", feedback_note(leaky)))


def test_junit_has_a_case_for_each_rule(mixed):
    suite = ElementTree.fromstring(junit_xml(mixed)).find("testsuite")
    assert [suite.get(total) for total in ("tests", "failures", "errors")] == ["3", "2", "1"]
    tags = {case.get("name"): case[0].tag for case in suite}
    assert tags == {"copied": "failure", "rate": "error", "gap": "failure"}
    assert "Rows are copies. Word for word. Measured:" in suite[0][0].text  # all that GitLab shows


def test_junit_is_not_green_where_no_rule_applied():
    record = disclosed(Unavailable(GAP, Lack.SUBJECT, "No numbers."))
    assert ElementTree.fromstring(junit_xml(record)).get("errors") == "1"


def test_markdown_keeps_names_as_text(mixed):
    summary = markdown_summary(mixed)
    assert summary.startswith("## FAIL")
    assert "\\[bold\\]\\<b\\>@\u2060all\\|\\*x\\*" in summary
    assert re.search(r"\| Fail \| fidelity \| Gap \(gap\) \| 0\.7\d+ \| 0\.0\d+ \|", summary)


def test_findings_number_rows_from_one():
    flagged = Flagged(COPIED, [0, 7], [3, 0], table="=cmd()")
    assert findings_csv(result(Measurement(COPIED, Estimate(2)), flagged)).splitlines() == [
        "measure,table,source,real_row,synthetic_row",
        "copied,'=cmd(),real,1,4",
        "copied,'=cmd(),real,8,1",
    ]

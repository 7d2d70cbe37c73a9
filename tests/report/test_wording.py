"""What page one and the annex say."""

import html
import re
from dataclasses import replace
from datetime import date

import pytest

from gatekeeper.errors import InputError
from gatekeeper.model.guarantee import Guarantee, PrivacySpent, budget_text
from gatekeeper.model.record import AnalysisRecord, Objection, Particulars, PastEvent
from gatekeeper.plugin import Estimate, Group, Lack, Measure, Measurement, Unavailable, Unit
from gatekeeper.plugin.registry import installed
from gatekeeper.report.annex import guidance_in
from gatekeeper.report.disclosure import disclose
from gatekeeper.report.formats.feedback import feedback_note
from gatekeeper.report.formats.junit import junit_xml
from gatekeeper.report.formats.markdown import markdown_summary
from gatekeeper.report.formats.pdf import render_pdf
from gatekeeper.report.formats.templating import render_html
from gatekeeper.report.history import guarantee_statement
from gatekeeper.system.resources import TEMPLATES
from tests.report.scenes import COPIED, GAP, NOW, RATE, disclosed, pages_of, result

PASSING = Measurement(replace(COPIED, name="copies.people"), Estimate(0))
GUARANTEE = Guarantee(
    epsilon=1.5, delta=1e-9, mechanism="AIM", domain="Bounds are declared.", public=("the schema",)
)


def text_of(record, templates=None):
    body = render_html(record, templates).partition("<body>")[2].partition("<script>")[0]
    return " ".join(html.unescape(re.sub(r"</?(?:b|a|i|span)\b[^>]*>", "", body)).split())


def test_the_standard_name_is_beside_the_plain_one_and_in_methods():
    text = text_of(disclosed(Measurement(replace(GAP, term="total variation"), Estimate(0.9))))
    page_one, _, rest = text.partition("Contents")
    assert "Gap (total variation): 0.9" in page_one
    assert "Total variation. Hands over the findings." in rest


def test_every_shipped_measure_has_a_standard_name_and_no_breach_claims_a_size():
    measures = installed().measures.values()
    assert [each.name for each in measures if not each.term] == []
    assert [m.name for m in measures if re.search(r"\b(much|far) \w+(er|ore)\b", m.breach)] == []


@pytest.mark.parametrize(
    ("rule", "remark"),
    [
        ({"fail": {"above": 0.2}, "judge": "evidence"}, "its 95% interval reaches back inside"),
        ({"fail": {"above": 0.2, "significant": True}}, "chance alone could explain it"),
        ({"fail": {"above": 0.2, "unless": {"measure": "gap", "below": 0.5}}}, "“Gap” is below"),
    ],
)
def test_a_figure_beyond_its_limit_that_passes_says_why(rule, remark):
    rate = Measurement(RATE, Estimate(0.4, 0.15, 0.65, p_value=0.2))
    rules = {"rate": {"measure": "rate", **rule}}
    record = disclosed(rate, Measurement(GAP, Estimate(0.1)), rules=rules)
    assert record.verdict == "pass"
    assert remark in record.rules[0].finding
    assert remark in text_of(record).partition("Contents")[0]


def test_a_figure_within_its_limit_needs_no_remark():
    assert disclosed(Measurement(RATE, Estimate(0.1))).rules[0].remark == ""


def test_a_group_with_a_test_left_out_says_so_and_how_to_get_a_holdout():
    text = text_of(disclosed(PASSING, Unavailable(RATE, Lack.HOLDOUT, "No holdout.")))
    assert "1 of 2 rules passed; 1 not tested." in text
    assert "gatekeeper split" in text


def test_a_gap_is_in_points_and_equal_parts_are_not_ranked():
    gap = Measurement(replace(GAP, unit=Unit.POINTS, impersonal=True), Estimate(0.05, 0.04, 0.06))
    test = replace(GAP, name="p", unit=Unit.P_VALUE, better="higher")
    text = text_of(disclosed(gap, Measurement.of_parts(test, dict.fromkeys("abcde", Estimate(1)))))
    assert "4.0 to 6.0 points" in text
    assert "It is the same for each of the 5 compared." in text


def test_page_one_says_when_only_prediction_was_judged():
    measure = replace(GAP, name="utility.auc_gap", group=Group.UTILITY)
    record = disclosed(Measurement(measure, Estimate(0.01)))
    assert "so only prediction was judged" in text_of(record)
    cox = AnalysisRecord(name="death", description="Cox model", outcome="warn", differing=("sex",))
    named = text_of(record.model_copy(update={"analyses": (cox,)}))
    assert "only prediction" not in named
    assert "death: Cox model. The release gives another answer for sex." in named


def test_every_output_respects_what_the_ledger_holds_against_a_release():
    objection = Objection(id="withdrawn", title="Withdrawn", finding="Recalled.", advice="Ask Kim.")
    exact = result(PASSING)
    record = disclose(replace(exact, decision=replace(exact.decision, objections=(objection,))))
    event = PastEvent(entry=3, time=NOW, kind="withdrawal", summary="A typed reason", adverse=True)
    record = record.model_copy(update={"objections": (objection,), "history": (event,)})
    for text in (text_of(record), markdown_summary(record)):
        assert "Do not release. Recalled." in text
        assert "6 May 2030: A typed reason." in text
    assert "<failure" in junit_xml(record)
    assert re.findall("Recalled|Kim|typed", feedback_note(record)) == ["Recalled"]


def test_page_one_holds_everything_at_once():
    long = "A long account of one thing that the custodian wanted to put on the record. " * 4
    events = [
        PastEvent(entry=n, time=NOW, kind="check", summary=long, adverse=True) for n in range(9)
    ]
    analyses = [AnalysisRecord(name=f"a{n}", description=long, outcome="pass") for n in range(9)]
    stated = dict.fromkeys(set(Particulars.model_fields) - {"expires"}, long)
    everything = {
        "history": events,
        "analyses": analyses,
        "particulars": Particulars(**stated),
        "guarantee": GUARANTEE,
        "privacy_spent": PrivacySpent(epsilon=4, delta=3e-9, runs=3),
        "missing_releases": 1,
    }
    record = disclosed(PASSING, approvals={"roles": ["one", "two"]}).model_copy(update=everything)
    first, second, *_ = pages_of(render_pdf(record).pdf)
    for expected in (
        "Earlier checks of this release: 9.",
        "The ledger has 6 more before these.",
        "ε = 1.5 and δ = 1e-9, for adding or removing one person, by AIM. Bounds are declared.",
        "3 runs on these people had spent ε = 4 and δ = 3e-9 in all",
        "lie outside the guarantee",
        "1 earlier release could not be found.",
        "4 more, none of them worse",
        "which opens in any browser",
    ):
        assert expected in first
    assert second.startswith("Contents")


def test_the_annex_gives_evidence_or_says_that_people_must():
    stated = Particulars(
        setting="A locked room", legal_basis="<b>Task</b>", expires=date(2031, 1, 2)
    )
    record = disclosed(PASSING).model_copy(update={"particulars": stated})
    annex = text_of(record).rpartition("Annex for the assessor")[2]
    for expected in (
        "A locked room",
        "<b>Task</b>",
        "One exposed person is enough. People copied: pass.",
        "Membership counts. Not tested.",
        "Choose a sharing model. The custodian’s statement gives the setting.",
        "For people to supply: the recipient’s controls; a view on those risks.",
    ):
        assert expected in annex
    assert not re.search("complian|complies|anonymous", text_of(record), re.IGNORECASE)


def test_the_annex_names_only_measures_that_exist():
    named = {m for text in guidance_in([TEMPLATES]) for r in text.requirements for m in r.measures}
    assert named <= set(installed().measures)


def test_an_organisation_adds_to_the_annex_and_takes_from_it(tmp_path):
    (tmp_path / "annex.toml").write_text("""
        texts.hipaa.show = false
        texts.ico.requirements = [{ asks = "Ask the board", people = "its minutes" }]
        [texts.ours]
        title = "Our own rules"
        requirements = [{ asks = "No copies", measures = ["copies.people"] }]
    """)
    text = text_of(disclosed(PASSING), tmp_path)
    assert "HIPAA" not in text
    assert re.search("UK ICO.*motivated-intruder.*Ask the board. For people to supply: its", text)
    assert re.search("Our own rules.*No copies. People copied: pass.", text)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('{ asks = "x", measure = ["a"] }', "Did you mean 'measures'"),
        ('{ asks = "x", measures = ["copies.peple"] }', "Did you mean 'copies.people'"),
        ('{ asks = "x" }', "give `measures`"),
    ],
)
def test_a_slip_in_an_annex_is_named(tmp_path, entry, message):
    (tmp_path / "annex.toml").write_text(f"texts.ours.requirements = [{entry}]")
    with pytest.raises(InputError, match=f"annex.toml.*{message}"):
        render_html(disclosed(PASSING), tmp_path)


@pytest.mark.parametrize("text", ["1.0986122886681098", "0.0005", "1e-9", "2.5e-15", "100"])
def test_epsilon_and_delta_are_shown_with_every_digit(text):
    chosen = Measure("a.b", "ε", "", Group.PRIVACY, "lower", (0, 100), Unit.PARAMETER)
    shown = disclosed(Measurement(replace(chosen, impersonal=True), Estimate(float(text))))
    assert shown.measurements["a.b"].value == float(text)
    assert f"Measured: {text}." in shown.rules[0].finding
    given = GUARANTEE.model_copy(update={"epsilon": float(text)})
    assert guarantee_statement(given, PrivacySpent.over([given])).count(f"ε = {text} and") == 2


def test_budgets_add_up_as_they_were_typed():
    spent = PrivacySpent.over([GUARANTEE.model_copy(update={"epsilon": 0.1})] * 3)
    assert budget_text(spent) == "epsilon 0.3 and delta 3e-9"


def test_a_pass_beyond_a_limit_does_not_reassure():
    upheld = replace(GAP, upheld="All is well.")
    rules = {"gap": {"measure": GAP.name, "fail": {"above": 0.5}, "judge": "evidence"}}
    text = text_of(disclosed(Measurement(upheld, Estimate(0.7, 0.3, 0.9)), rules=rules))
    assert "passes, though its figure is beyond a limit" in text
    assert "All is well" not in text

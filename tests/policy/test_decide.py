from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatekeeper.model.measurement import Estimate, Lack, Measure, Measurement, Unavailable
from gatekeeper.model.verdict import Group
from gatekeeper.policy.decide import Waiver, decide
from gatekeeper.policy.model import Policy

NOW = datetime(2027, 1, 2, tzinfo=UTC)
GAP = Measure("a.gap", "Gap", "A gap.", Group.FIDELITY, "lower")
SIZE = Measure("a.size", "Size", "A size.", Group.FIDELITY, "lower")


def policy(top=None, **rule):
    return Policy(name="p", rules={"r": {"measure": "a.gap", **rule}}, **(top or {}))


def outcome(policy, *measurements, waivers=()):
    measurements = [Measurement(GAP, m) if isinstance(m, Estimate) else m for m in measurements]
    return decide(policy, measurements, waivers, NOW).rulings[0].outcome


@pytest.mark.parametrize(
    ("value", "expected"),
    [(0.39, "fail"), (0.40, "warn"), (0.45, "pass"), (0.60, "pass"), (0.7, "warn"), (0.8, "fail")],
)
def test_a_band_has_two_sides(value, expected):
    band = policy(warn={"below": 0.45, "above": 0.6}, fail={"below": 0.4, "above": 0.75})
    assert outcome(band, Estimate(value)) == expected


@pytest.mark.parametrize(
    ("estimate", "by_estimate", "by_evidence", "by_assurance"),
    [
        (Estimate(0.3, 0.2, 0.4), "pass", "pass", "pass"),
        (Estimate(0.45, 0.35, 0.55), "pass", "pass", "inconclusive"),
        (Estimate(0.55, 0.45, 0.65), "fail", "pass", "inconclusive"),
        (Estimate(0.7, 0.6, 0.8), "fail", "fail", "fail"),
    ],
)
def test_three_ways_to_judge(estimate, by_estimate, by_evidence, by_assurance):
    judges = ("estimate", "evidence", "assurance")
    outcomes = [outcome(policy(fail={"above": 0.5}, judge=j), estimate) for j in judges]
    assert outcomes == [by_estimate, by_evidence, by_assurance]


@given(st.lists(st.floats(0, 1), min_size=3, max_size=3).map(sorted), st.floats(0, 1))
def test_whatever_assurance_passes_the_other_judges_pass(numbers, limit):
    low, value, high = numbers
    passes = [
        outcome(policy(fail={"above": limit}, judge=judge), Estimate(value, low, high)) == "pass"
        for judge in ("assurance", "estimate", "evidence")
    ]
    assert passes == sorted(passes)


def test_a_bound_against_the_reference():
    relative = policy(fail={"above": 0.1, "against": "reference"})
    assert outcome(relative, Estimate(0.5, reference=0.45)) == "pass"
    assert outcome(relative, Estimate(0.5, reference=0.35)) == "fail"
    assert outcome(relative, Estimate(0.0)) == "inconclusive"


def test_unless_excuses_only_its_own_column():
    excusing = policy(fail={"above": 0.5, "unless": {"measure": "a.size", "below": 0.1}})
    sizes = Measurement.of_parts(SIZE, {"age": Estimate(0.05), "bmi": Estimate(0.3)})

    def gaps(age, bmi):
        return Measurement.of_parts(GAP, {"age": Estimate(age), "bmi": Estimate(bmi)})

    assert outcome(excusing, gaps(0.9, 0.1), sizes) == "pass"
    assert outcome(excusing, gaps(0.9, 0.6), sizes) == "fail"
    assert outcome(excusing, gaps(0.9, 0.1), Unavailable(SIZE, Lack.EVIDENCE, "Broke.")) == "fail"


def test_a_rule_for_some_columns():
    gaps = Measurement.of_parts(GAP, {"Age": Estimate(0.1), "bmi": Estimate(0.9)})
    assert outcome(policy(fail={"above": 0.5}, columns=["age"]), gaps) == "pass"
    assert outcome(policy(fail={"above": 0.5}, columns=["bmi"]), gaps) == "fail"
    assert outcome(policy(fail={"above": 0.5}, columns=["age", "bim"]), gaps) == "inconclusive"


def test_tests_against_chance_share_one_budget():
    test = {"measure": "a.gap", "fail": {"significant": True}}
    one = Policy(name="p", rules={"r": test})
    four = Policy(name="p", rules={"r": test, "s": {**test, "weight": 3}})
    assert sum(map(four.level, four.rules.values())) == pytest.approx(0.01)
    assert outcome(one, Estimate(0.5, p_value=0.004)) == "fail"
    assert outcome(four, Estimate(0.5, p_value=0.004)) == "pass"
    assert outcome(four, Estimate(0.5, p_value=0.002)) == "fail"
    assert outcome(one, Estimate(0.5)) == "inconclusive"


def test_tables_and_parts_share_their_rules_budget():
    test, odd = policy(fail={"significant": True}), Estimate(0.5, p_value=0.006)
    assert outcome(test, odd) == "fail"
    assert outcome(test, odd, odd) == "pass"
    assert outcome(test, Measurement.of_parts(GAP, {"x": odd, "y": odd})) == "pass"


@pytest.mark.parametrize(
    ("lack", "without_holdout", "expected"),
    [
        (Lack.SUBJECT, "inconclusive", "not-applicable"),
        (Lack.HOLDOUT, "not-applicable", "not-applicable"),
        (Lack.HOLDOUT, "inconclusive", "inconclusive"),
        (Lack.EVIDENCE, "not-applicable", "inconclusive"),
    ],
)
def test_a_rule_without_a_value_never_passes(lack, without_holdout, expected):
    strict = policy({"without_holdout": without_holdout}, fail={"above": 0.5})
    decision = decide(strict, [Unavailable(GAP, lack, "Why.")], (), NOW)
    assert decision.rulings[0].outcome == expected
    assert decision.verdict == "inconclusive"


def test_an_unexamined_part_stops_a_pass_but_not_a_fail():
    def verdict(value):
        measured = [Measurement(GAP, Estimate(value))]
        return decide(policy(fail={"above": 0.5}), measured, (), NOW, ["a sheet"]).verdict

    assert (verdict(0.1), verdict(0.9)) == ("inconclusive", "fail")


@pytest.mark.parametrize(
    ("waivable", "rule", "expires", "expected"),
    [
        (True, "r", date(2027, 1, 2), "waived"),
        (True, "r", date(2027, 1, 1), "fail"),
        (True, "other", date(2027, 1, 2), "fail"),
        (False, "r", date(2027, 1, 2), "fail"),
    ],
)
def test_a_waiver_holds_for_its_rule_until_it_expires(waivable, rule, expires, expected):
    waiver = Waiver(rule, "Accepted.", expires, "Privacy office")
    strict = policy(fail={"above": 0.5}, waivable=waivable)
    assert outcome(strict, Estimate(0.9), waivers=[waiver]) == expected


@pytest.mark.parametrize(("p_value", "expected"), [(0.001, "inconclusive"), (0.009, "fail")])
def test_an_excuse_beyond_chance_is_one_that_its_own_rule_stops(p_value, expected):
    odd = {"above": 0.2, "significant": True}
    leak = {"significant": True, "unless": {"measure": "a.size", **odd}}
    rules = {
        "r": {"measure": "a.gap", "fail": leak},
        "s": {"measure": "a.size", "inconclusive": odd},
    }
    measured = [
        Measurement(GAP, Estimate(0.9, p_value=0)),
        Measurement(SIZE, Estimate(0.3, p_value=p_value)),
    ]
    assert decide(Policy(name="p", rules=rules), measured, (), NOW).verdict == expected

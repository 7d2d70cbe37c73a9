"""No count of 1 to 9 people can be read, or worked out, from a measurement."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatekeeper.data.schema import Schema
from gatekeeper.plugin import Estimate, Lack, Measurement, Unavailable, Unit
from gatekeeper.report import wording
from gatekeeper.report.disclosure.noise import Noise
from gatekeeper.report.disclosure.perturbation import Perturbation
from tests.report.scenes import COPIED, GAP, RATE, cohort, disclosed


def shown(measurement, **options):
    document = json.loads(disclosed(measurement, **options).model_dump_json())
    return document["measurements"][measurement.measure.name]


@pytest.mark.parametrize("people", [1, 9])
def test_a_small_count_loses_its_value_interval_and_p_value(people):
    estimate = Estimate(people, people - 0.5, people + 4, p_value=0.003)
    assert shown(Measurement(COPIED, estimate)) == {"value": None, "suppressed": "1-9"}


@pytest.mark.parametrize("people", [0, 400])
def test_no_one_and_everyone_are_exact(people):
    assert shown(Measurement(COPIED, Estimate(people, out_of=400))) == {"value": people}


def test_other_counts_are_within_six_people_and_never_look_small():
    parts = {f"part {n}": Estimate(n, out_of=400) for n in range(10, 391)}
    by = shown(Measurement.of_parts(COPIED, parts))["by"]
    errors = [by[name]["value"] - exact.value for name, exact in parts.items()]
    assert max(map(abs, errors)) <= 6
    assert 2 < np.std(errors) < 3
    assert all(10 <= part["value"] <= 390 for part in by.values())


def test_an_impersonal_measure_and_a_count_of_things_are_exact():
    assert shown(Measurement(replace(RATE, impersonal=True), Estimate(0.0125))) == {"value": 0.0125}
    assert shown(Measurement(replace(COPIED, unit=Unit.COUNT), Estimate(12))) == {"value": 12}


@given(st.floats(0, 1), st.floats(0, 0.3), st.floats(0, 0.3), st.integers(10, 10**6))
def test_noise_keeps_an_estimate_in_its_range_and_its_interval(value, under, over, people):
    exact = Estimate(value, max(value - under, 0), min(value + over, 1), 0.5, 0.03)
    noisy = Perturbation(Noise(b"secret"), people, False).estimate(exact, Unit.SHARE, (0, 1))
    assert 0 <= noisy.low <= noisy.value + 1e-9
    assert noisy.value - 1e-9 <= noisy.high <= 1
    assert noisy.reference == 0.5
    if (margin := max(value - exact.low, exact.high - value)) > 1e-9:
        assert abs(noisy.value - value) <= 0.8 * margin


def test_a_count_of_all_but_a_few_is_suppressed():
    assert shown(Measurement(COPIED, Estimate(397)))["because"] == "rest"


@pytest.mark.parametrize(
    ("value", "people", "text"),
    [
        (3 / 400, 3, "1–9 people"),
        (397 / 400, 397, "all but 1–9"),
        (397 / 400, 3, "all but 1–9"),
        (0.3, 3, "withheld"),
    ],
)
def test_a_suppressed_rate_says_which_way_it_lies(value, people, text):
    record = disclosed(Measurement(RATE, Estimate(value, 0, 1, people=people, out_of=400)))
    figure = record.measurements["rate"]
    assert (figure.ends, wording.value(figure, RATE.unit)) == ([], text)


def test_a_reference_that_counts_a_few_is_suppressed_and_so_is_a_limit_set_by_it():
    rate = Measurement(RATE, Estimate(0.1, reference=7 / 400, people=40, out_of=400))
    rule = {"measure": "rate", "fail": {"above": 0.01, "against": "reference"}}
    text = disclosed(rate, rules={"rate": rule}).model_dump_json()
    assert '"reference_suppressed":"1-9"' in text
    assert "0.0175" not in text
    assert "0.0275" not in text


def test_a_suppressed_distance_takes_its_reference_with_it():
    parts = {"age": Estimate(0.01, reference=0.00437, people=4, out_of=400)}
    assert "reference" not in shown(Measurement.of_parts(GAP, parts))


def test_a_value_keeps_only_the_digits_that_its_noise_leaves():
    figure = shown(Measurement(GAP, Estimate(0.123456789, reference=1e-17)))
    assert figure == {"value": pytest.approx(0.1235, abs=0.015), "reference": 0}
    assert figure["value"] == round(figure["value"], 3)


def test_parts_of_a_whole_hide_a_second_part():
    counts = {"first": 300, "second": 60, "third": 36, "fourth": 4}
    parts = {name: Estimate(n / 400, people=n, out_of=400) for name, n in counts.items()}
    by = shown(Measurement.of_parts(RATE, parts))["by"]
    assert [name for name, part in by.items() if part["value"]] == ["first", "second"]


def test_a_small_group_is_not_named_and_the_next_smallest_covers_it():
    sizes = {"site = Leeds": 300, "site = York": 95, "site = Skye": 5}
    parts = {name: Estimate(0.9 - n / 1000, out_of=n) for name, n in sizes.items()}
    record = disclosed(Measurement.of_parts(GAP, parts))
    assert "Skye" not in record.model_dump_json()
    assert [n for n, part in record.measurements["gap"].by.items() if part.value] == [
        "site = Leeds"
    ]


@pytest.mark.parametrize("part", ["ward = Isolation (B)", "Isolation (B)", "ward_isolation (b)"])
def test_a_rare_label_is_not_named_even_if_the_plugin_forgets_its_size(part):
    real = cohort()
    real.loc[:2, "ward"] = "Isolation (B)"
    parts = {part: Estimate(0.9), "ward = North": Estimate(0.8)}
    text = disclosed(Measurement.of_parts(GAP, parts), real=real).model_dump_json()
    assert "solation" not in text
    assert "ward = North" in text


def test_a_release_column_named_after_a_rare_label_is_not_named():
    real = cohort()
    real.loc[:2, "ward"] = "Rabies"
    record = disclosed(real=real, release=real.assign(ward_Rabies=real.age * 2, notes=real.age * 3))
    assert "Rabies" not in record.model_dump_json()
    assert "the column 'notes'" in record.unexamined
    assert [(rule.id, rule.outcome) for rule in record.rules] == [("unexamined", "inconclusive")]


@pytest.mark.parametrize("measure", [GAP, RATE])
def test_a_distance_on_a_column_where_few_differ_is_withheld_and_its_rank_too(measure):
    real = cohort().assign(died=[1] * 3 + [0] * 397)
    parts = {"age": Estimate(0.8), "died": Estimate(0.5), "weight": Estimate(0.2)}
    by = shown(Measurement.of_parts(measure, parts), real=real, is_costly=True)["by"]
    assert [(name, bool(part["value"])) for name, part in by.items()] == [
        ("age", True),
        ("weight", True),
        ("died", False),
    ]


def test_a_table_of_a_few_people_shows_neither_its_size_nor_any_value():
    record = disclosed(Measurement(GAP, Estimate(0.25)), real=cohort(7))
    [table] = json.loads(record.model_dump_json())["tables"].values()
    assert table["rows"]["real"] == {"value": None, "suppressed": "1-9"}
    assert record.measurements["gap"].value is None


def test_linked_tables_show_the_worst_and_each():
    tables = {"a": cohort().assign(id=range(400)), "b": cohort().assign(id=list(range(200)) * 2)}
    schema = {"a": {"key": "id"}, "b": {"parent": {"table": "a", "column": "id"}}}
    record = disclosed(
        Measurement(GAP, Estimate(0.1), table="a"),
        Measurement(GAP, Estimate(0.7), table="b"),
        Unavailable(RATE, Lack.SUBJECT, "Nothing to find.", "a"),
        real=tables,
        schema=Schema(tables=schema),
    )
    gap = record.measurements["gap"]
    assert gap.table == "b"
    assert (gap.value, gap.tables["a"].value) == pytest.approx((0.7, 0.1), abs=0.03)
    assert record.measurements["rate"].unavailable == "Nothing to find."

"""No count of 1 to 9 people can be read, or worked out, from a measurement."""

import json

import pytest

from gatekeeper.data.schema import Schema
from gatekeeper.plugin import Estimate, Lack, Measurement, Unavailable
from gatekeeper.report import wording
from tests.report.scenes import COPIED, GAP, RATE, cohort, disclosed


def shown(measurement, **options):
    document = json.loads(disclosed(measurement, **options).model_dump_json())
    return document["measurements"][measurement.measure.name]


@pytest.mark.parametrize("people", [1, 9])
def test_a_small_count_loses_its_value_interval_and_p_value(people):
    estimate = Estimate(people, people - 0.5, people + 4, p_value=0.003)
    assert shown(Measurement(COPIED, estimate)) == {"value": None, "suppressed": "1-9"}


@pytest.mark.parametrize("people", [0, 10, 390, 400])
def test_other_counts_are_exact(people):
    assert shown(Measurement(COPIED, Estimate(people))) == {"value": people}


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


def test_values_are_rounded():
    assert shown(Measurement(GAP, Estimate(0.123456789, reference=1e-17))) == {
        "value": 0.1235,
        "reference": 0,
    }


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
    parts = {"age": Estimate(0.008), "died": Estimate(3 / 400), "weight": Estimate(0.007)}
    by = shown(Measurement.of_parts(measure, parts), real=real)["by"]
    assert [(name, part["value"]) for name, part in by.items()] == [
        ("age", 0.008),
        ("weight", 0.007),
        ("died", None),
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
    assert (gap.value, gap.table, gap.tables["a"].value) == (0.7, "b", 0.1)
    assert record.measurements["rate"].unavailable == "Nothing to find."

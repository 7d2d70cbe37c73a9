"""No chart or table shows a person: not by a count, a label, an edge or a mean."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatekeeper.data.schema import Schema
from gatekeeper.exhibits import (
    Bars,
    DensityMap,
    Heatmaps,
    Histogram,
    RocCurves,
    Sample,
    Side,
    Timelines,
)
from gatekeeper.plugin import Estimate, Measurement, Unit
from gatekeeper.report.disclosure.people import pool_neighbours, tally
from gatekeeper.report.formats.html import render_html
from tests.report.scenes import CAPTION, GAP, cohort, disclosed, profiles


def profile(name, real, release=None, **options):
    [chart] = disclosed(profiles, real=real, release=release, **options).charts
    return next(column for column in chart.columns if column.name == name)


def counts(column, side=Side.REAL):
    return {level.label: level.rows[side] for level in column.levels}


def numbers(edges):
    return [float(edge.replace(",", "").replace("−", "-")) for edge in edges]


def labelled(**sizes):
    wards = np.repeat([None if name == "blank" else name for name in sizes], [*sizes.values()])
    return cohort(len(wards)).assign(ward=wards)


def test_labels_are_counted_exactly_where_that_is_safe():
    ward = profile("ward", labelled(North=200, South=150, blank=50))
    assert counts(ward) == {"North": 200, "South": 150, "(blank)": 50}


def test_a_rare_label_hides_behind_the_smallest_common_one():
    ward = profile("ward", labelled(North=200, South=150, East=47, Skye=3))
    assert counts(ward) == {"North": 200, "South": 150, "East + others": 50}


def test_a_label_that_only_the_release_has_is_never_named():
    ward = profile("ward", labelled(North=200, South=200), labelled(North=200, Skye=200))
    assert counts(ward, Side.SYNTHETIC) == {"North": 200, "South": 0, "(others)": 200}


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=4, max_size=4))
def test_counts_are_never_small_and_leave_nothing_to_subtract(sizes):
    names = ("South", "East", "West", "blank")
    real, release = (
        labelled(North=40, **dict(zip(names, side, strict=True)))
        for side in zip(*sizes, strict=True)
    )
    ward = profile("ward", real, release)
    for side, table in ((Side.REAL, real), (Side.SYNTHETIC, release)):
        shown = counts(ward, side).values()
        assert all(count == 0 or count >= 10 for count in shown)
        assert sum(shown) in (0, len(table))


def test_people_are_counted_and_not_rows():
    visits = labelled(North=200, South=160, Skye=40)
    visits["who"] = [*range(360), *[900, 901] * 20]
    visits.loc[360:, "weight"] = 500
    schema = Schema(person="who")
    assert "Skye" not in str(profile("ward", visits, schema=schema))
    weight = profile("weight", visits, schema=schema)
    assert max(numbers(weight.bins.edges)) < 110
    assert weight.summaries[Side.REAL].trimmed


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 25)), min_size=1, max_size=150))
def test_pooled_bins_hold_no_one_or_ten_different_people(rows):
    cells, person = np.array(rows).T
    pooled = pool_neighbours(tally([(cells, person)], 8))
    for cell in pooled:
        people = len(set(person[np.isin(cells, cell.members)]))
        assert people == 0 or people >= 10
    members = [member for cell in pooled for member in cell.members]
    assert members == (list(range(8)) if len(set(person)) >= 10 else [])


def test_edges_are_round_and_have_ten_people_beyond_them():
    real = cohort()
    edges = numbers(profile("weight", real).bins.edges)
    assert all(edge % 5 == 0 for edge in edges)
    assert (real.weight < edges[0]).sum() >= 10
    assert (real.weight >= edges[-1]).sum() >= 10


def test_the_size_of_an_extreme_value_changes_nothing_that_is_shown():
    def shown(extreme):
        real = cohort()
        real.loc[0, "weight"] = extreme
        return profile("weight", real, pd.concat([real, *[real[:1]] * 30]))

    assert shown(7_000.5) == shown(987_654.3)
    assert float(shown(7_000.5).summaries[Side.SYNTHETIC].mean) == pytest.approx(80, abs=1)


def test_a_mean_is_rounded_and_otherwise_true():
    real = cohort()
    summary = profile("age", real).summaries[Side.REAL]
    assert (summary.mean, summary.sd) == (f"{real.age.mean():.1f}", f"{real.age.std():.1f}")
    assert not summary.trimmed


def test_a_few_blanks_are_suppressed_and_many_are_counted():
    real = cohort()
    real.loc[:2, "age"], real.loc[:29, "weight"] = np.nan, np.nan
    assert counts(profile("age", real))["(blank)"].suppressed == "1-9"
    assert counts(profile("weight", real)) == {"(blank)": 30}


def test_blanks_are_not_counted_where_they_would_leave_a_few():
    real = cohort()
    real.loc[4:, "weight"] = np.nan
    weight = profile("weight", real)
    assert (weight.levels, weight.summaries, weight.bins) == ((), {}, None)


def test_dates_fall_in_calendar_bins():
    days = np.random.default_rng(0).integers(0, 3650, 400)
    real = cohort().assign(seen=pd.Timestamp("2001-03-17") + pd.to_timedelta(days, "D"))
    seen = profile("seen", real)
    assert seen.bins.edges == tuple(map(str, range(2002, 2011)))
    assert seen.summaries[Side.REAL].mean == f"{real.seen.mean():%Y-%m}"


@pytest.mark.parametrize("scale", [0, 1e-30, 1e-6, -1, 1e15, 1e100])
def test_numbers_of_any_size_can_be_drawn(scale):
    real = cohort().assign(weight=lambda table: table.weight * scale)
    record = disclosed(profiles, real=real)
    assert ("distributions of weight" in render_html(record)) == bool(scale)


def test_a_heap_of_copies_at_no_distance_is_seen():
    person, far = np.arange(400), np.random.default_rng(0).integers(3, 8, 400).astype(float)
    samples = {Side.REAL: Sample(far, person), Side.SYNTHETIC: Sample(far * 0, person)}
    [chart] = disclosed(Histogram(**CAPTION, axis="Distance", samples=samples)).charts
    assert (chart.bins.shares[Side.REAL][0], chart.bins.shares[Side.SYNTHETIC][0]) == (0, 1)


def test_a_map_shows_neither_where_nor_whether_a_few_lie_apart():
    def shades(apart):
        places = np.random.default_rng(0).normal(size=(400, 2))
        places[:3] = apart
        samples = {Side.REAL: Sample(places, np.arange(400))}
        return disclosed(DensityMap(**CAPTION, samples=samples)).charts[0].shades[Side.REAL]

    assert shades(50) == shades(9_000)
    assert shades(50)[0][-1] == "0"


def test_each_step_of_a_curve_passes_ten_cases_or_none():
    rng = np.random.default_rng(0)
    truth = np.arange(400) < 50
    scores = {Side.REAL: rng.normal(size=400) + truth}
    roc = RocCurves(**CAPTION, truth=truth, person=np.arange(400), scores=scores)
    points = disclosed(roc).charts[0].points[Side.REAL]
    steps = [round((after[1] - before[1]) * 50) for before, after in pairwise(points)]
    assert sum(steps) == 50
    assert all(step == 0 or step >= 10 for step in steps)


def test_there_is_no_curve_for_a_few_cases():
    scores = {Side.REAL: np.arange(400.0)}
    roc = RocCurves(**CAPTION, truth=np.arange(400) < 9, person=np.arange(400), scores=scores)
    assert disclosed(roc).charts == ()


def test_an_association_among_a_few_is_left_blank():
    people = np.array([[400, 400, 9], [400, 400, 400], [9, 400, 400]])
    matrices = {Side.REAL: np.full((3, 3), 0.12345)}
    heat = Heatmaps(**CAPTION, names=["age", "weight", "died"], matrices=matrices, people=people)
    assert disclosed(heat).charts[0].matrices[Side.REAL][0] == (0.12, 0.12, None)


def test_bars_leave_out_a_small_group_and_the_one_that_would_give_it_away():
    sizes = {"site: Leeds": 300, "site: York": 95, "site: Skye": 5}
    bars = {name: {Side.REAL: Estimate(n * 3, out_of=n)} for name, n in sizes.items()}
    [chart] = disclosed(Bars(**CAPTION, axis="Visits", unit=Unit.COUNT, bars=bars)).charts
    assert (list(chart.bars), chart.partial) == (["site: Leeds"], True)


def test_a_bar_with_no_number_is_left_out():
    bars = {"age": {Side.REAL: Estimate(0.5)}, "weight": {Side.REAL: Estimate(np.nan)}}
    assert list(disclosed(Bars(**CAPTION, axis="Gap", bars=bars)).charts[0].bars) == ["age"]


@pytest.mark.parametrize(("gap", "charts"), [(0.1, 1), (0.9, 0)])
def test_timelines_are_shown_only_for_a_release_that_passed(gap, charts):
    timelines = Timelines(**CAPTION, axis="Days", people=[np.array([0, 12.0, 40])])
    assert len(disclosed(Measurement(GAP, Estimate(gap)), timelines).charts) == charts

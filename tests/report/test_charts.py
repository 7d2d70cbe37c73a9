"""No chart or table shows a person: not by a count, a label, an edge or a mean."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatekeeper.data.schema import Schema
from gatekeeper.errors import PluginError
from gatekeeper.exhibits import (
    Bars,
    DensityMap,
    FollowUp,
    ForestPlot,
    Heatmaps,
    Histogram,
    RocCurves,
    Sample,
    Side,
    SurvivalCurves,
    Timelines,
)
from gatekeeper.plugin import Estimate, Measurement, Unit
from gatekeeper.report.disclosure.people import pool_neighbours, tally
from gatekeeper.report.formats.templating import render_html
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


def near(counts):
    return pytest.approx(counts, abs=15)


def test_labels_are_counted_to_within_a_few_people():
    ward = profile("ward", labelled(North=200, South=150, blank=50))
    assert counts(ward) == near({"North": 200, "South": 150, "(blank)": 50})
    assert all(count % 5 == 0 for count in counts(ward).values())


def test_a_rare_label_is_counted_with_the_commonest():
    rare, none = labelled(North=200, South=197, Skye=3), labelled(North=200, South=197, Oban=3)
    assert profile("ward", rare) == profile("ward", none.replace("Oban", "North"))


def test_rare_labels_that_ten_people_have_between_them_are_pooled():
    ward = profile("ward", labelled(North=360, **{f"Isle {n}": 4 for n in range(10)}))
    assert counts(ward) == near({"North": 360, "(others)": 40})


def test_a_label_that_only_the_release_has_is_never_named():
    ward = profile("ward", labelled(North=200, South=200), labelled(North=200, Skye=200))
    assert counts(ward, Side.SYNTHETIC) == near({"North": 200, "South": 0, "(others)": 200})


@settings(max_examples=20)
@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=4, max_size=4),
    st.booleans(),
)
def test_no_count_is_small(sizes, is_costly):
    names = ("South", "East", "West", "blank")
    real, release = (
        labelled(North=40, **dict(zip(names, side, strict=True)))
        for side in zip(*sizes, strict=True)
    )
    ward = profile("ward", real, release, is_costly=is_costly)
    shown = [count for side in Side if side != "holdout" for count in counts(ward, side).values()]
    assert all(count == 0 or count >= 10 for count in shown if isinstance(count, int))
    assert all(real.ward.eq(label).sum() >= 10 for label in counts(ward) if label in names)


def test_people_are_counted_and_not_rows():
    visits = labelled(North=200, South=160, Skye=40)
    visits["who"] = [*range(360), *[900, 901] * 20]
    visits.loc[360:, "weight"] = 500
    schema = Schema(person="who")
    assert "Skye" not in str(profile("ward", visits, schema=schema))
    weight = profile("weight", visits, schema=schema)
    assert max(numbers(weight.bins.edges)) < 110
    assert float(weight.summaries[Side.REAL].mean) < 90


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 25)), min_size=1, max_size=150))
def test_pooled_bins_hold_ten_different_people(rows):
    bins, person = np.array(rows).T
    pooled = pool_neighbours(tally([(bins, person)], 8), lambda each: all(each.holds(10)))
    assert all(len(set(person[np.isin(bins, each.members)])) >= 10 for each in pooled)
    members = [member for each in pooled for member in each.members]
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
    assert float(shown(7_000.5).summaries[Side.SYNTHETIC].mean) == pytest.approx(80, abs=6)


def test_a_mean_is_within_its_standard_error():
    real = cohort()
    summary = profile("age", real).summaries[Side.REAL]
    exact = (real.age.mean(), real.age.std())
    assert (float(summary.mean), float(summary.sd)) == pytest.approx(exact, abs=real.age.sem())


def test_a_few_blanks_are_not_shown_and_many_are_counted():
    real = cohort()
    real.loc[:2, "age"], real.loc[:49, "weight"] = np.nan, np.nan
    assert counts(profile("age", real)) == {}
    assert counts(profile("weight", real)) == near({"(blank)": 50})


def test_a_few_values_among_blanks_are_not_shown():
    real = cohort()
    real.loc[4:, "weight"] = np.nan
    weight = profile("weight", real)
    assert (counts(weight), weight.summaries, weight.bins) == ({"(blank)": 400}, {}, None)


def test_a_heap_at_zero_is_drawn_apart_from_values_just_above_it():
    gains = np.random.default_rng(0).integers(2000, 20000, 400) * (np.arange(400) < 120)
    real = cohort().assign(gain=gains)
    bins = profile("gain", real, real.assign(gain=gains + np.arange(400) % 20 + 1)).bins
    assert bins.heap == "0"
    assert bins.heap_shares == pytest.approx({Side.REAL: 0.7, Side.SYNTHETIC: 0}, abs=0.04)


def test_dates_fall_in_calendar_bins():
    days = np.random.default_rng(0).integers(0, 3650, 400)
    real = cohort().assign(seen=pd.Timestamp("2001-03-17") + pd.to_timedelta(days, "D"))
    seen = profile("seen", real)
    assert seen.bins.edges == tuple(map(str, range(2002, 2011)))
    assert seen.summaries[Side.REAL].mean[:4] == f"{real.seen.mean():%Y}"


@pytest.mark.parametrize("scale", [0, 1e-30, 1e-6, -1, 1e15, 1e100])
def test_numbers_of_any_size_can_be_drawn(scale):
    real = cohort().assign(weight=lambda table: table.weight * scale)
    record = disclosed(profiles, real=real)
    assert ("distributions of weight" in render_html(record)) == bool(scale)


def test_a_heap_of_copies_at_no_distance_is_seen():
    person, far = np.arange(400), np.random.default_rng(0).integers(3, 8, 400).astype(float)
    samples = {Side.REAL: Sample(far, person), Side.SYNTHETIC: Sample(far * 0, person)}
    [chart] = disclosed(Histogram(**CAPTION, axis="Distance", samples=samples)).charts
    first = [chart.bins.shares[side][0] for side in samples]
    assert first == pytest.approx([0, 1], abs=0.02)


def test_a_map_shows_neither_where_nor_whether_a_few_lie_apart():
    def shades(apart):
        places = np.random.default_rng(0).normal(size=(400, 2))
        places[:3] = apart
        samples = {Side.REAL: Sample(places, np.arange(400))}
        return disclosed(DensityMap(**CAPTION, samples=samples)).charts[0].shades[Side.REAL]

    assert shades(50) == shades(9_000)
    assert shades(50)[0][-1] == "0"


def test_each_step_of_a_curve_passes_ten_cases():
    rng = np.random.default_rng(0)
    truth = np.arange(400) < 50
    scores = {Side.REAL: rng.normal(size=400) + truth}
    roc = RocCurves(**CAPTION, truth=truth, person=np.arange(400), scores=scores)
    points = disclosed(roc).charts[0].points[Side.REAL]
    assert (points[0], points[-1]) == ((0, 0), (1, 1))
    assert 3 <= len(points) <= 6
    assert all(after > before for before, after in pairwise(points))


def follow_up(people, rate, seed=0):
    rng = np.random.default_rng(seed)
    death, leaving = rng.exponential(1 / rate, people), rng.uniform(100, 1000, people)
    return FollowUp(np.minimum(death, leaving), death < leaving, np.arange(people))


def test_survival_curves_follow_the_truth_in_steps_of_ten_events():
    groups = {"men": follow_up(2000, 0.002), "rare": follow_up(400, 0.00001)}
    sides = {name: {Side.REAL: each} for name, each in groups.items()}
    [chart] = disclosed(SurvivalCurves(**CAPTION, axis="Days", groups=sides)).charts
    times, shares = np.array(chart.groups["men"][Side.REAL]).T
    assert (list(chart.groups), chart.partial) == (["men"], True)
    assert shares == pytest.approx(np.exp(-0.002 * times), abs=0.03)
    assert np.histogram(groups["men"].time[groups["men"].event], times)[0].min() >= 10
    assert (groups["men"].time > times[-1]).sum() >= 10


def test_a_forest_plot_keeps_its_estimates_and_leaves_out_a_small_group():
    terms = {
        "age": {Side.REAL: Estimate(1.66, 1.23, 2.25, out_of=400)},
        "rabies": {Side.REAL: Estimate(9.0, 2.0, 40.0, out_of=4)},
    }
    [chart] = disclosed(ForestPlot(**CAPTION, axis="Ratio", is_ratio=True, terms=terms)).charts
    assert (list(chart.terms), chart.partial) == (["age"], True)
    assert chart.terms["age"][Side.REAL].ends == pytest.approx([1.23, 1.66, 2.25], rel=0.07)


def test_an_exhibit_that_cannot_be_drawn_is_an_error():
    roc = RocCurves(**CAPTION, truth=np.ones(3, bool), person=np.arange(9), scores={Side.REAL: []})
    with pytest.raises(PluginError, match="'A chart' of the metric 'given' cannot be drawn"):
        disclosed(roc)


def test_there_is_no_curve_for_a_few_cases():
    scores = {Side.REAL: np.arange(400.0)}
    roc = RocCurves(**CAPTION, truth=np.arange(400) < 9, person=np.arange(400), scores=scores)
    assert "A chart: too few people stand behind it" in render_html(disclosed(roc))


def test_an_association_among_a_few_is_left_blank():
    people = np.array([[400, 400, 9], [400, 400, 400], [9, 400, 400]])
    matrices = {Side.REAL: np.full((3, 3), 0.12345)}
    heat = Heatmaps(**CAPTION, names=["age", "weight", "died"], matrices=matrices, people=people)
    assert disclosed(heat).charts[0].matrices[Side.REAL][0] == pytest.approx(
        (0.12, 0.12, None), abs=0.011
    )


def test_bars_leave_out_a_small_group_and_the_one_that_would_give_it_away():
    sizes = {"site: Leeds": 300, "site: York": 95, "site: Skye": 5}
    bars = {name: {Side.REAL: Estimate(n * 3, out_of=n)} for name, n in sizes.items()}
    [chart] = disclosed(Bars(**CAPTION, axis="Visits", unit=Unit.COUNT, bars=bars)).charts
    assert (list(chart.bars), chart.partial) == (["site: Leeds"], True)


def test_a_bar_with_no_number_is_left_out():
    bars = {"age": {Side.REAL: Estimate(0.5)}, "weight": {Side.REAL: Estimate(np.nan)}}
    assert list(disclosed(Bars(**CAPTION, axis="Gap", bars=bars)).charts[0].bars) == ["age"]


@pytest.mark.parametrize(("gap", "kind"), [(0.1, "events"), (0.9, "withheld")])
def test_timelines_are_shown_only_for_a_release_that_passed(gap, kind):
    timelines = Timelines(**CAPTION, axis="Days", people=[np.array([0, 12.0, 40])])
    assert disclosed(Measurement(GAP, Estimate(gap)), timelines).charts[0].kind == kind

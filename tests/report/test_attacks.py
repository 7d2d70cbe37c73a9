"""Attacks on whole dossiers, by a reader who holds the release and knows the seed."""

import numpy as np
import pandas as pd
import pytest

import gatekeeper
from gatekeeper.exhibits import Side
from gatekeeper.plugin import Estimate, Measurement
from gatekeeper.report.disclosure import differences
from gatekeeper.stats.intervals import wilson
from tests.report.scenes import GAP, RATE, cohort, disclosed, fidelity_policy, profiles

PEOPLE = 400
WARDS = ["North", "South", "East"]


def dossier(real, release, seed=0):
    return gatekeeper.check(real, release, policy=fidelity_policy(), seed=seed).disclosed()


def everything(record):
    return record.model_dump(include={"measurements", "charts", "rules", "tables"})


def real_counts(record, name="ward"):
    chart = next(chart for chart in record.charts if chart.kind == "profiles")
    column = next(column for column in chart.columns if column.name == name)
    return {level.label: level.rows[Side.REAL] for level in column.levels}


def with_secrets(positive, secure, blank, weight):
    real = cohort().assign(hiv="No", icu=0)
    real.loc[:9, "ward"], real.loc[:9, "age"] = "North", real.age.median()
    real.loc[: positive - 1, ["hiv", "icu"]] = "Yes", 1
    real.loc[: secure - 1, "ward"] = "Secure unit"
    real.loc[: blank - 1, "age"] = np.nan
    real.loc[40, "weight"] = weight
    return real


@pytest.mark.parametrize("is_copy", [False, True])
def test_nothing_shown_depends_on_a_small_count_or_an_outlier(is_copy):
    """So no arithmetic finds one, with any number of releases or seeds."""
    honest = cohort(seed=1).assign(hiv="No", icu=0)
    one, other = with_secrets(2, 7, 3, 400.5), with_secrets(8, 1, 9, 9000.5)
    shown = [everything(dossier(real, real if is_copy else honest)) for real in (one, other)]
    assert shown[0] == shown[1]


def test_a_third_partys_formula_is_given_tables_that_lack_the_outlier():
    def heaviest(study):
        return Measurement(GAP, Estimate(study.real.root.values("weight").max() / 10_000))

    shown = [disclosed(heaviest, real=with_secrets(1, 1, 1, x)) for x in (400.5, 9000.5)]
    assert shown[0].measurements == shown[1].measurements
    assert [record.verdict for record in shown] == ["pass", "fail"]
    assert "The exact figure, on which the rule is judged, is beyond" in shown[1].rules[0].finding


def test_another_seed_release_or_file_gives_nothing_to_average(tmp_path):
    real, release = cohort(), cohort(seed=1)
    saved = real.sample(frac=1, random_state=0)[real.columns[::-1]]
    saved.assign(ward=saved.ward.str.upper()).to_csv(tmp_path / "real.csv", index_label="row_id")
    first = dossier(real, release)
    repeats = [dossier(real, release, seed=7), dossier(real, cohort(300, 2).drop(columns="died"))]
    assert all(real_counts(each) == real_counts(first) for each in repeats)
    resaved = real_counts(dossier(tmp_path / "real.csv", release))
    assert {label.title(): count for label, count in resaved.items()} == real_counts(first)
    assert repeats[0].measurements["tv.distance"].value == first.measurements["tv.distance"].value


def share_of_north(study):
    real = study.real.root
    return float((real.frame["ward"] == "north").mean())


def test_many_releases_lead_to_the_protected_count_and_not_to_the_exact_one():
    """The gap between two shares has a kink at the real one, which output noise cannot hide."""

    def found(real):
        guesses = []
        for made in np.linspace(0.1, 0.9, 8):

            def gap(study, made=made):
                return Measurement(GAP, Estimate(abs(share_of_north(study) - made)))

            shown = disclosed(gap, real=real).measurements["gap"].value
            guesses.append(made + shown if made < 0.5 else made - shown)
        return np.mean(guesses) * PEOPLE - real.ward.eq("North").sum()

    assert np.std([found(cohort(seed=seed)) for seed in range(8)]) > 1.5


def test_two_dossiers_do_not_show_a_newcomers_ward():
    """By the count that grew most, or by the only one that changed."""
    grew, changed = [], []
    for seed in range(40):
        real, ward = cohort(seed=seed), WARDS[seed % 3]
        joined = pd.concat([real, cohort(1, 99).assign(ward=ward)])
        before, after = (real_counts(disclosed(profiles, real=each)) for each in (real, joined))
        grew.append(max(WARDS, key=lambda name: after[name] - before[name]) == ward)
        changed.append([name for name in WARDS if after[name] != before[name]] == [ward])
    assert np.mean(grew) < 0.55
    assert np.mean(changed) < 0.2


def test_an_interval_and_a_p_value_do_not_give_back_the_count():
    counts = np.arange(12, 112)

    def estimate(k):
        p = 0.5 ** (k / 8)
        return Estimate(k / PEOPLE, *wilson(k, PEOPLE), p_value=p, people=int(k), out_of=PEOPLE)

    exact = {f"part {k}": estimate(k) for k in counts}
    shown = disclosed(Measurement.of_parts(RATE, exact)).measurements["rate"].by
    clues = (
        lambda e: e.value,
        lambda e: e.high - e.low,
        lambda e: e.high + e.low - 2 * e.value,
        lambda e: np.log(e.p_value),
    )
    for clue in clues:
        guesses = [min(exact, key=lambda n: abs(clue(exact[n]) - clue(shown[k]))) for k in exact]
        assert np.mean(np.array(guesses) == [*exact]) < 0.3


def test_ranks_follow_from_what_is_shown():
    parts = {f"part {n}": Estimate(0.2 + n / PEOPLE / 4) for n in range(30)}
    record = disclosed(Measurement.of_parts(RATE, parts))
    rate = record.measurements["rate"]
    values = [part.value for part in rate.by.values()]
    assert values == sorted(values, reverse=True)
    assert record.rules[0].figure.value == rate.value == values[0]
    assert [*rate.by] != [*reversed(parts)]


def test_two_dossiers_do_not_show_a_newcomers_number_of_visits():
    def visits(people):
        rows = cohort(1500)[: 3 * people].assign(who=np.arange(3 * people) // 3)
        [table] = disclosed(real=rows, schema={"person": "who"}).tables.values()
        return table.rows.real

    rows = [visits(people) for people in range(400, 412)]
    assert rows == pytest.approx(range(1200, 1236, 3), abs=25)
    assert np.std(np.diff(rows)) > 5


def test_measuring_again_agrees_in_any_home_and_finds_a_changed_figure(monkeypatch, tmp_path):
    signed = dossier(cohort(), cohort(seed=1))
    monkeypatch.setenv("GATEKEEPER_HOME", str(tmp_path / "elsewhere"))
    again = gatekeeper.check(cohort(), cohort(seed=1), policy=fidelity_policy())
    assert differences(signed, again.disclosed(), again) == []
    forged = signed.measurements["tv.distance"].model_copy(update={"value": 0.001})
    signed = signed.model_copy(update={"measurements": {"tv.distance": forged}})
    assert differences(signed, again.disclosed(), again) == ["tv.distance"]


def test_a_dossier_from_before_the_noise_is_held_to_the_exact_figures():
    again = gatekeeper.check(cohort(), cohort(seed=1), policy=fidelity_policy())
    shown, exact = again.disclosed(), again.measurements["tv.distance"].estimate.value

    def old(value):
        figure = type(shown.measurements["tv.distance"])(value=round(value, 4))
        return shown.model_copy(
            update={"protection": None, "measurements": {"tv.distance": figure}}
        )

    assert differences(old(exact), shown, again) == []
    assert differences(old(exact + 0.001), shown, again) == ["tv.distance"]

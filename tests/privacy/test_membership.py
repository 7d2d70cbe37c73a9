from dataclasses import replace
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gatekeeper
from benchmarks.leaks import disguises, generators
from benchmarks.leaks.tables import patients
from gatekeeper.data.load import read_all
from gatekeeper.model.study import Evidence, Study
from gatekeeper.plugin.registry import installed
from gatekeeper.policy.decide import Waiver, decide
from gatekeeper.policy.load import load_policy
from gatekeeper.workflows.check import judge
from gatekeeper_plugins.privacy.membership.agreement import underdispersion

BILLS = [f"bill {month}" for month in range(8)]


def billed(rng, count):
    bills = {name: rng.gamma(4, 1000, count).round() for name in BILLS}
    return patients(rng, count)[["age", "sex", "district", "work", "diagnosis"]].assign(**bills)


@pytest.fixture(scope="module")
def people():
    """A source, a holdout and strangers."""
    rng = np.random.default_rng(3)
    return [billed(rng, 1000) for _ in range(3)]


def handed_out(rows, rng):
    return billed(rng, 1000).assign(**{n: rng.choice(rows[n], 1000) for n in BILLS})


def withheld(rows, rng):
    made = billed(rng, 2400)
    for name in BILLS:
        while (real := made[name].isin(rows[name])).any():
            made.loc[real, name] += rng.integers(-20, 20, real.sum())
    return made


def interpolated(rows, rng):
    return billed(rng, 1000).assign(**{n: np.quantile(rows[n], rng.random(1000)) for n in BILLS})


def blurred(rows, rng):
    made = rows.sample(1000, replace=True, random_state=rng, ignore_index=True)
    made[BILLS] = made[BILLS].mean() + 0.8 * (made[BILLS] - made[BILLS].mean())
    made[BILLS] = (made[BILLS] + rng.normal(0, 1200, (1000, len(BILLS)))).round()
    return made.mask(rng.random(made.shape) < 0.3, billed(rng, 1000))


def counted(rows, rng):
    """Three labels are drawn together from the real rows."""
    made, names = billed(rng, 1000), ["diagnosis", "district", "work"]
    joint = rows[names].sample(1000, replace=True, random_state=rng, ignore_index=True)
    return made.assign(**joint)


@pytest.mark.parametrize(
    ("generator", "words"),
    [(handed_out, "hands out"), (withheld, "avoids"), (interpolated, "bunch"), (blurred, "near")],
)
@pytest.mark.parametrize("with_holdout", [True, False])
def test_each_kind_of_leak_is_stopped_and_named(check, people, rng, generator, words, with_holdout):
    source, holdout, strangers = people
    rule, measure = (
        ("membership", "tpr_at_1pct") if with_holdout else ("overfitting", "estimated_tpr")
    )
    given = {"holdout": holdout} if with_holdout else {}
    result = check(source, generator(source, rng), **given)
    assert result.outcomes[rule] in (("fail",) if with_holdout else ("fail", "inconclusive"))
    diagnosis = result.measurements[f"membership.{measure}"].diagnosis
    assert words in diagnosis.summary
    assert diagnosis.columns
    assert generator is blurred or set(diagnosis.columns) <= set(BILLS)
    assert check(source, generator(strangers, rng), **given).verdict == "pass"


def test_counts_that_are_kept_show_without_a_holdout(check, people, rng):
    found = check(people[0], counted(people[0], rng)).measurements["membership.estimated_tpr"]
    assert found.estimate.p_value < 1e-4
    assert set(found.diagnosis.columns) == {"diagnosis", "district", "work"}


def test_a_smooth_model_passes_with_and_without_a_holdout(check, people, rng):
    source, holdout, _ = people
    release = generators.copula(source, rng, 1000)
    assert check(source, release, holdout=holdout).verdict == "pass"
    assert check(source, release).verdict == "pass"


def test_undoing_a_disguise_points_at_no_member(check, rng):
    source, holdout, release = (billed(rng, 6000)[["sex", *BILLS[:2]]] for _ in range(3))
    tables = [
        t.assign(weight=rng.gamma(4, 1e5, len(t)).round()) for t in (source, holdout, release)
    ]
    result = check(tables[0], tables[2].assign(weight=tables[2].weight ** 0.5), holdout=tables[1])
    assert result.measurements["membership.auc"].estimate.low < 0.5


def test_repeating_a_release_hides_nothing(check, people, rng):
    release = pd.concat([handed_out(people[0], rng)] * 3)
    assert check(people[0], release).outcomes["overfitting"] == "fail"


def test_a_large_release_needs_a_holdout_and_says_how_to_get_one(check, people, rng):
    source, holdout, _ = people
    release = billed(rng, 3000)
    result = check(source, release)
    assert (result.verdict, result.outcomes["overfitting"]) == ("inconclusive", "inconclusive")
    (ruling,) = (ruling for ruling in result.decision.rulings if ruling.id == "overfitting")
    assert "gatekeeper split" in ruling.readings[0].reason
    assert check(source, release, holdout=holdout).verdict == "pass"


def test_a_small_holdout_still_shows_a_large_leak(check, people, rng):
    source, holdout, _ = people
    result = check(source, handed_out(source, rng), holdout=holdout[:200])
    assert result.outcomes["membership"] == "fail"


def test_a_column_of_consecutive_numbers_is_no_leak(check, people, rng):
    source, _, strangers = (rows.assign(bed=rng.permutation(1000) / 10) for rows in people)
    assert check(source, strangers).outcomes["overfitting"] == "pass"


def test_underdispersion_is_pearson_s_chi_squared_less_its_mean(rng):
    real, release = rng.poisson(20, (2, 1, 30))
    size = (real + release).sum()
    chi_squared = stats.chi2_contingency(np.vstack([real, release])).statistic
    assert underdispersion(real, release)[0] == pytest.approx(29 * size / (size - 1) - chi_squared)


@pytest.mark.parametrize("ratio", [0.1, 1, 2.5])
def test_independent_samples_are_seldom_underdispersed(rng, ratio):
    rates = rng.gamma(0.5, 2, (40, 10))
    found = [underdispersion(rng.poisson(rates), rng.poisson(rates * ratio)) for _ in range(400)]
    assert np.mean([lead > 1.645 * error for lead, error in found]) <= 0.07


def together(source, holdout, releases, missing=0):
    real, (release, *earlier), held = read_all(source, releases, holdout)
    evidence = Evidence(earlier_releases=tuple(earlier), missing_releases=missing)
    study = replace(Study.of(real, release, held), evidence=evidence)
    return judge(study, load_policy("privacy", installed()))


def waived(result):
    waiver = Waiver("earlier-releases", "Lost", date.max, "someone")
    return decide(result.policy, result.findings.measurements, [waiver], datetime.now(UTC)).verdict


def slightly_leaky(source, rng):
    made = billed(rng, 1000)
    return made.mask(rng.random(made.shape) < 0.05, disguises.shuffled_columns(source, rng))


def test_releases_that_each_pass_fail_together_and_cannot_be_waived(people, rng):
    source, holdout, _ = people
    releases = [slightly_leaky(source, rng) for _ in range(8)]
    alone = together(source, holdout, releases[:1])
    assert (alone.verdict, alone.outcomes["earlier-releases"]) == ("pass", "not-applicable")
    result = together(source, holdout, releases, missing=1)
    assert (result.outcomes["earlier-releases"], waived(result)) == ("fail", "fail")


def test_an_earlier_release_counts_in_columns_that_the_new_one_lacks(people, rng):
    source, holdout, strangers = people
    new = strangers.drop(columns=BILLS)
    for held in (holdout, None):
        outcomes = together(source, held, [new, handed_out(source, rng)]).outcomes
        assert outcomes["earlier-releases"] == "fail"
        assert (
            together(source, held, [new, billed(rng, 1000)]).outcomes["earlier-releases"] == "pass"
        )


@pytest.mark.parametrize(("earlier", "missing"), [(0, 1), (2, 0)])
def test_lost_or_untestable_earlier_releases_can_be_waived(people, rng, earlier, missing):
    result = together(people[0], None, [billed(rng, 1000) for _ in range(earlier + 1)], missing)
    assert (result.verdict, waived(result)) == ("inconclusive", "pass")


def test_pairing_many_labels_is_not_taken_for_the_releases_overfitting():
    def people(seed):
        rng = np.random.default_rng(seed)
        age, weight = rng.integers(18, 90, 300), rng.normal(75, 13, 300).round(1)
        clinic = [f"clinic {n}" for n in (age - 18) * 40 // 72]
        return pd.DataFrame(
            {"age": age, "sex": rng.choice(["f", "m"], 300), "weight": weight, "clinic": clinic}
        )

    results = (
        gatekeeper.check(people(s), people(s + 1), policy="privacy") for s in range(0, 30, 2)
    )
    p_values = [each.measurements["membership.estimated_tpr"].estimate.p_value for each in results]
    assert np.median(p_values) > 0.5  # after Bonferroni's correction

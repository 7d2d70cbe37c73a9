import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from gatekeeper.model.measurement import Lack, Measurement
from gatekeeper_plugins.privacy.attributes import (
    METRICS,
    Inference,
    Linkability,
    Reconstruction,
    SinglingOut,
    UniquePeople,
)
from gatekeeper_plugins.privacy.attributes.descriptions import describe
from gatekeeper_plugins.privacy.attributes.predicates import sole_fits
from gatekeeper_plugins.privacy.attributes.risk import NO_ONE, SEVERAL, cross_fitted, risk_of_counts

ATTACKS = [SinglingOut(), Linkability(), Inference()]


# A copy's description singles out less often, since it must miss the uncopied half too.
@pytest.mark.parametrize(("attack", "of_half"), list(zip(ATTACKS, (0.3, 0.5, 0.5), strict=True)))
@pytest.mark.parametrize("holdout", [2000, 400])
def test_the_risk_grows_with_the_share_copied(attack, of_half, holdout, measured, people):
    real, fresh, held = people(2000, 0), people(2000, 1), people(holdout, 2)
    honest, half, copy = (
        next(iter(measured(attack, real, release, held).values())).estimate
        for release in (fresh, pd.concat([real[:1000], fresh[1000:]]), real)
    )
    assert honest.low < 0.02
    assert honest.p_value > 0.001
    assert half.value == pytest.approx(of_half, abs=0.1)
    assert copy.value > 0.95
    assert copy.p_value < 1e-6


@pytest.mark.parametrize("attack", [*ATTACKS, UniquePeople(), Reconstruction()])
def test_an_attack_needs_a_holdout(attack, measured, people):
    for holdout in (None, people(20, 2)):
        found = measured(attack, people(200, 0), people(200, 1), holdout).values()
        assert {each.lack for each in found} == {Lack.HOLDOUT}


def test_only_sensitive_columns_are_guessed_where_the_schema_names_them(measured, people):
    tables = [people(300, seed) for seed in range(3)]
    named = measured(Inference(), *tables, columns={"income": {"role": "sensitive"}})
    assert list(named["inference.risk"].by) == ["income"]
    assert set(measured(Inference(), *tables)["inference.risk"].by) == set(tables[0])


def test_a_column_that_is_nearly_always_guessed_counts_only_if_sensitive(measured, people):
    tables = [people(300, seed).assign(ill=np.arange(300) < 5) for seed in range(3)]
    assert "ill" not in measured(Inference(), *tables)["inference.risk"].by
    named = measured(Inference(), *tables, columns={"ill": {"role": "sensitive"}})
    assert "ill" in named["inference.risk"].by


def test_the_risk_and_its_p_value_on_a_worked_example():
    risk = risk_of_counts(np.array([[80, 120], [80, 20]]))
    assert (risk.value, risk.people, risk.out_of) == (pytest.approx(0.5), 120, 200)
    assert (risk.low, risk.high) == pytest.approx((0.39, 0.59), abs=0.01)
    assert risk.p_value == pytest.approx(fisher_exact([[120, 80], [20, 80]], "greater").pvalue)


def test_nothing_is_claimed_where_the_attack_always_works():
    risk = risk_of_counts(np.array([[0, 200], [0, 50]]))
    assert (risk.value, risk.low, risk.high, risk.p_value) == (0, 0, 1, pytest.approx(1))


def test_the_worst_of_many_honest_attacks_shows_no_risk():
    rng = np.random.default_rng(0)
    hits = rng.binomial(150, 0.75, (40, 30, 2, 2))
    studies = np.stack([150 - hits, hits], axis=-1)
    worst = [max(risk_of_counts(one.sum(axis=0)).value for one in study) for study in studies]
    fitted = [cross_fitted(study)[0] for study in studies]
    assert np.mean(worst) > 0.2
    assert np.mean([risk.value for risk in fitted]) < 0.07
    assert min(risk.p_value for risk in fitted) > 0.001


@given(st.integers(1, 60), st.integers(1, 5), st.integers(1, 4), st.integers(1, 30))
def test_sole_fits_are_those_that_trying_every_row_finds(rows, columns, size, distinct):
    rng = np.random.default_rng([rows, columns, size, distinct])
    own, other = rng.integers(distinct, size=(2, rows, columns), dtype=np.int32)
    amounts = rng.integers(distinct + 1, size=columns, dtype=np.int32)
    predicates, person = describe(own, amounts, size, rng), rng.integers(rows, size=rows)
    assert (sole_fits(predicates, own, person) != NO_ONE).all()
    for fit, used, low, high in zip(sole_fits(predicates, other, person), *predicates, strict=True):
        fitting = set(person[((low <= other[:, used]) & (other[:, used] <= high)).all(axis=1)])
        assert fit == (SEVERAL if len(fitting) > 1 else max(fitting, default=NO_ONE))


AWKWARD = {
    "constant and blank": lambda t: t.assign(one=1, none=np.nan),
    "one number": lambda t: t[["weight"]],
    "one label": lambda t: t[["ward"]],
    "only numbers": lambda t: t[["age", "weight"]],
    "only labels": lambda t: t[["ward", "job"]],
    "all alike": lambda t: t.assign(age=1, ward="a")[["age", "ward"]],
    "many labels": lambda t: t.assign(
        job=(t["weight"] * t["age"] % 5000).round().map("j{}".format)
    ),
    "huge numbers": lambda t: t.assign(weight=t["weight"] * 1e300),
}


@pytest.mark.parametrize("change", AWKWARD.values(), ids=AWKWARD)
@pytest.mark.parametrize("sizes", [(300, 300, 100), (300, 1, 40), (3, 300, 40)])
def test_awkward_tables_give_a_value_or_a_reason(change, sizes, measured, people):
    tables = [change(people(size, seed)) for seed, size in enumerate(sizes)]
    columns = {tables[0].columns[0]: {"role": "quasi-identifier"}}
    columns |= {"job": {"type": "category"}} if "job" in tables[0] else {}
    for metric in METRICS:
        for found in measured(metric(), *tables, columns=columns).values():
            if isinstance(found, Measurement):
                value, low, high = found.estimate.value, found.estimate.low, found.estimate.high
                assert low is None or low - 1e-9 <= value <= high + 1e-9
            else:
                assert found.lack is not Lack.EVIDENCE, found.reason

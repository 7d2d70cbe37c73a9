import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression

from gatekeeper.stats.intervals import Z95
from gatekeeper_plugins.utility.coefficients import Fit, overlap
from gatekeeper_plugins.utility.regression import Regression, fit
from tests.fidelity.cohorts import cohort, measured, shuffled

ROWS = 4000
RNG = np.random.default_rng(0)
X = RNG.normal(size=(ROWS, 2))
AMOUNT = X @ [1.0, -0.5] + RNG.logistic(size=ROWS)


def between(low, high):
    return Fit(np.array([(low + high) / 2]), np.array([(high - low) / 2 / Z95]))


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ((0, 4), 1),
        ((2, 6), 0.5),
        ((1, 2), (1 / 4 + 1) / 2),
        ((3, 5), (1 / 4 + 1 / 2) / 2),
        ((5, 9), 0),
    ],
)
def test_overlap_by_hand(other, expected):
    assert overlap(between(0, 4), between(*other)) == pytest.approx([expected])


def test_logistic_coefficients_agree_with_scikit_learn():
    expected = LogisticRegression(C=np.inf, tol=1e-8).fit(X, AMOUNT > 0).coef_[0]
    found = fit(X, (AMOUNT > 0) * 1.0, np.arange(ROWS), is_amount=False)
    assert found.coefficients == pytest.approx(expected, rel=1e-3)


def test_least_squares_agrees_with_scipy():
    expected = stats.linregress(X[:, 0], AMOUNT)
    found = fit(X[:, :1], AMOUNT, np.arange(ROWS), is_amount=True)
    assert found.coefficients == pytest.approx([expected.slope], rel=1e-4)
    assert found.errors == pytest.approx([expected.stderr], rel=0.05)


def test_repeating_each_persons_row_narrows_no_interval():
    once = fit(X, AMOUNT, np.arange(ROWS), is_amount=True)
    rows = np.arange(ROWS).repeat(4)
    assert fit(X[rows], AMOUNT[rows], rows, True).errors == pytest.approx(once.errors, rel=0.05)


@pytest.mark.parametrize("target", ["outcome", "weight"])
def test_fresh_people_score_the_reference_and_shuffled_columns_less(target):
    def score(seed, change):
        tables = cohort(800, seed), change(cohort(800, 100 + seed))
        found = measured(Regression(), *tables, prediction={"target": target})
        return found["inference.ci_overlap"].estimate

    fresh = [score(seed, lambda frame: frame) for seed in range(8)]
    assert fresh[0].reference == pytest.approx(0.71, abs=0.02)
    assert np.mean([e.value for e in fresh]) == pytest.approx(0.71, abs=0.07)
    assert np.mean([score(seed, shuffled).value for seed in range(4)]) < 0.65

import numpy as np
import pytest
from scipy import stats

from gatekeeper.stats.search import Neighbours
from gatekeeper_plugins.privacy.constants import TOLERANCE
from gatekeeper_plugins.privacy.exceedance import ExceedanceTest, smallest_found
from gatekeeper_plugins.privacy.margins import Tail, gaps
from gatekeeper_plugins.privacy.membership.scoring import (
    crowding,
    members_found,
    membership_auc,
    strongest,
)


def three_matched(mean, variance):
    scores = np.array([5.0, 5, 5, -np.inf])
    return ExceedanceTest(scores, scores, lambda at, rows: (at * 0 + mean, at * 0 + variance), 1)


@pytest.mark.parametrize("count", [stats.poisson(0.5), stats.nbinom(2, 0.8), stats.binom(5, 0.3)])
def test_the_p_value_is_the_tail_of_the_count_with_that_mean_and_variance(count):
    found = three_matched(count.mean(), count.var()).excess(0)
    assert found.p_value == pytest.approx(count.sf(2), rel=1e-4)


def test_a_gap_leaves_the_query_out_of_its_match_s_neighbours():
    rows = np.array([[1, 2, 3, 4], [0, 2, 3, 4], [0, 1, 3, 4], [0, 1, 2, 4], [0, 1, 2, 3]])
    scores = np.array([[20.0, 3, 2, 1], [20, 6, 5, 4], *[[3, 2, 1, 0]] * 3])
    own = Neighbours(rows, scores)
    assert gaps(own, own)[:2].tolist() == [20 - 5, 20 - 5]
    outsider = Neighbours(rows[:1], np.array([[30.0, 1, 1, 1]]))
    assert gaps(outsider, own) == pytest.approx([30 - (20 + 6 + 5) / 3])


def test_gaps_drawn_like_the_null_are_seldom_significant(rng):
    def p_value():
        scores = rng.exponential(1.5, 500)
        return (
            ExceedanceTest(scores, scores, Tail.of(rng.exponential(1.5, 500)), 500)
            .excess(0)
            .p_value
        )

    assert np.mean([p_value() < 0.05 for _ in range(200)]) <= 0.05


def test_a_null_that_is_mostly_tied_keeps_its_tail(rng):
    null = np.append(np.zeros(900), rng.exponential(5, 100))
    assert Tail.of(null)(np.array([25.0]), 1000)[0] > 100 * np.exp(-25 / 5) / 2


def test_twenty_among_a_million_are_found_and_few_others_flagged(rng):
    scores = rng.exponential(1, 10**6)
    scores[:20] = 20
    found = ExceedanceTest(scores, scores, Tail.of(rng.exponential(1, 10**6)), 10**6).excess(0.005)
    assert found.flagged[:20].all()
    assert found.flagged.sum() < 25


@pytest.mark.parametrize(("if_copied", "smallest"), [(40, 3), (0, None)])
def test_the_smallest_leak_found_depends_on_how_far_copies_stand_out(rng, if_copied, smallest):
    null = Tail.of(rng.exponential(1, 1000))
    scan = ExceedanceTest(rng.exponential(1, 1000), np.full(1000, if_copied), null, 1000)
    assert smallest_found([(scan, 0.005)], rng) == smallest


def test_crowding_is_a_binomial_test_against_the_tolerated_odds():
    member = np.arange(32) < 16
    share = TOLERANCE / (1 + TOLERANCE)
    assert crowding(member, -np.arange(32.0)) == pytest.approx(2 * share**16)


def test_attacks_chosen_from_noise_find_no_one(rng):
    member = np.arange(4000) < 2000
    score, _ = strongest(member, rng.normal(size=(4000, 30)), rng)
    found, auc = members_found(member, score), membership_auc(member, score)
    assert found.low <= 0.01 <= found.high
    assert auc.low <= 0.5 <= auc.high


def test_the_attack_that_works_is_used(rng):
    member, attacks = np.arange(4000) < 2000, rng.normal(size=(4000, 5))
    attacks[:400, 3] += 10
    found = members_found(member, strongest(member, attacks, rng)[0])
    assert found.low <= 0.2 + 0.8 * 0.01 <= found.high
    assert found.p_value < 1e-20

import numpy as np
import pytest
from scipy.special import chdtri

from gatekeeper.workflows.demo.appointments import EMISSIONS, TRANSITIONS, simulate_appointments
from gatekeeper_plugins.synthesizers.linked.markov import Chain, Mixture, Sequences

TRUTH = Mixture(
    tuple(Chain(np.array([moves[0, 1], moves[1, 0]]), EMISSIONS) for moves in TRANSITIONS),
    np.array([0.5, 0.5]),
)


def simulated(seed):
    rows = simulate_appointments(5000, seed)["appointments"]
    gaps = rows.groupby("patient_id")["appointment_date"].diff().dt.days.dropna()
    counts = gaps.groupby(rows["patient_id"]).size()
    return Sequences(gaps.to_numpy(np.int64), np.append(0, counts.cumsum()))


def chances(mixture):
    return np.concatenate([[*chain.switches, *chain.emissions] for chain in mixture.chains])


def test_the_likelihood_is_that_of_stepping_through_every_day():
    chain, gaps = TRUTH.chains[0], [1, 40, 3, 3, 250]
    belief = chain.start
    for gap in gaps:
        for day in range(1, gap + 1):
            belief = belief @ TRANSITIONS[0] * (EMISSIONS if day == gap else 1 - EMISSIONS)
    sequences = Sequences(np.array(gaps), np.array([0, len(gaps)]))
    assert chain.log_likelihoods(sequences)[0] == pytest.approx(np.log(belief.sum()))


def test_the_papers_probabilities_are_recovered_within_their_sampling_error():
    fits = []
    for seed in range(8):
        sequences = simulated(seed)
        fits.append(fitted := Mixture.fit(sequences, groups=2))
        gain = (fitted.log_likelihoods(sequences) - TRUTH.log_likelihoods(sequences)).sum()
        # The truth lies in the 99% confidence region of the nine parameters.
        assert 0 <= 2 * gain < chdtri(9, 0.01)
    found = np.array([chances(fit) for fit in fits])
    assert (np.abs(found.mean(axis=0) - chances(TRUTH)) < found.std(axis=0, ddof=1)).all()
    assert np.abs(found - chances(TRUTH)).max() < 0.01


def test_simulated_gaps_fit_the_model_that_made_them():
    bounds = np.arange(0, 60_001, 20)
    gaps = TRUTH.simulate(bounds, 2000, np.random.default_rng(0))
    np.testing.assert_allclose(
        chances(Mixture.fit(Sequences(gaps, bounds), 2)), chances(TRUTH), atol=0.01
    )

from contextlib import contextmanager

import numpy as np
import pytest

from gatekeeper.errors import InputError, MissingDependencyError
from gatekeeper.system.progress import listener
from gatekeeper.workflows.synthesize import synthesize
from gatekeeper_plugins.synthesizers import vae
from tests.synthesis.tables import survey

jax = pytest.importorskip("jax")

from gatekeeper_plugins.synthesizers.vae import flow, geometry, sampling  # noqa: E402

REAL = survey(400)


def random_metric(centroids, size, scale=1.0):
    rng = np.random.default_rng(0)
    factors = scale * (np.tril(rng.normal(0, 0.3, (centroids, size, size)), -1) + np.eye(size))
    places = rng.normal(size=(centroids, size))
    return places, factors, geometry.RiemannianMetric.of(*map(jax.numpy.asarray, (places, factors)))


def by_the_formula(places, factors, z):
    nearness = jax.numpy.exp(-((z - places) ** 2).sum(axis=1) / 1.5**2)
    terms = nearness[:, None, None] * (factors @ factors.mT)
    return terms.sum(axis=0) + 0.01 * np.eye(places.shape[1])


@pytest.mark.parametrize("scale", [0.01, 1, 1000])
def test_inverses_and_determinants_agree_with_numpy(scale):
    factors = random_metric(5, 10)[1]
    matrices = scale * factors @ factors.mT
    inverses, log_dets = geometry.inverted(jax.numpy.asarray(matrices))
    assert np.allclose(inverses @ matrices, np.eye(10), atol=1e-4)
    assert np.allclose(log_dets, np.linalg.slogdet(matrices)[1], atol=1e-4)


def test_the_flow_follows_the_hamiltonian_of_the_formula(monkeypatch):
    class Bowl:
        def energy(self, x, z):
            return (z**4).sum(axis=1)

    places, factors, metric = random_metric(6, 3)
    z, rho = np.random.default_rng(1).normal(size=(2, 1, 3)).astype(np.float32)

    def hamiltonian(z):
        inverse = by_the_formula(places, factors, z)
        return (
            (z**4).sum() + rho[0] @ inverse @ rho[0] / 2 - jax.numpy.linalg.slogdet(inverse)[1] / 2
        )

    @jax.jit
    def ours(z, rho):
        moving = flow.Flow(Bowl(), None, metric)
        point = moving.at(z)
        reached, last = moving.leapfrog(point, rho)
        return (
            point.hamiltonian(rho),
            moving.slope(point, rho),
            reached.z,
            reached.hamiltonian(last),
        )

    monkeypatch.setattr(flow, "STEP", 0.01)
    before, slope, moved, after = ours(z, rho)
    value, gradient = jax.jit(jax.value_and_grad(hamiltonian))(z[0])
    assert np.allclose(before, value, atol=1e-4)
    assert np.allclose(slope[0], gradient, atol=1e-4)
    assert np.abs(moved - z).max() > 0.003
    assert np.allclose(after, before, atol=1e-4)


def test_the_sampler_draws_from_the_metrics_volume():
    # About one centroid with a large L, √det G⁻¹ is a normal density of variance τ² / d.
    places, _, metric = random_metric(1, 4, scale=300)
    drawn = sampling.sample(metric, 1000, np.random.default_rng(0))
    assert np.allclose(drawn.mean(axis=0), places[0], atol=0.1)
    assert drawn.var(axis=0).mean() == pytest.approx(1.5**2 / 4, rel=0.08)


@pytest.mark.parametrize("with_geometry", [True, False])
def test_brief_training_learns_relations_and_shows_progress(with_geometry):
    done = []

    @contextmanager
    def listen(label, total):
        yield lambda: done.append(label)

    settings = {"method": "geometry-vae", "geometry": with_geometry, "epochs": 30, "rows": 300}
    token = listener.set(listen)
    made = synthesize(REAL, **settings)
    listener.reset(token)
    assert done.count("Training geometry-vae") == 30
    assert ("Sampling the latent space" in done) == with_geometry
    assert made["weight"].corr(made["height"]) > 0.3
    assert (made["smokes"] == "YES").mean() == pytest.approx(0.3, abs=0.1)
    assert made["income"].isin(REAL["income"][REAL["income"] > 0]).mean() < 0.02
    assert made.equals(synthesize(REAL, **settings))


def test_training_that_diverges_makes_no_release():
    with pytest.raises(InputError, match="diverged"):
        synthesize(REAL, method="geometry-vae", learning_rate=0.9, epochs=20)


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr(vae, "find_spec", lambda name: None)
    with pytest.raises(MissingDependencyError, match=r"\[vae\]"):
        synthesize(REAL, method="geometry-vae")

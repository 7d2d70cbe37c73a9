import pytest

from gatekeeper.workflows.demo.dementia import hide_copies, simulate_cohort


@pytest.fixture(scope="session")
def cohort():
    """Fresh simulated people stand in for a perfect synthesizer."""
    real, honest, holdout = (simulate_cohort(n, seed) for seed, n in enumerate((600, 600, 320)))
    leaky = hide_copies(honest, real, 30, seed=0)
    return {"real": real, "honest": honest, "holdout": holdout, "leaky": leaky}


@pytest.fixture
def files(cohort, tmp_path):
    for name, frame in cohort.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    return tmp_path


@pytest.fixture
def with_plugin(monkeypatch):
    """Add metric classes to the installed ones, for one test."""
    from types import SimpleNamespace

    from gatekeeper.plugin import hookimpl, registry

    discover = registry.discover

    def add(*metrics):
        module = SimpleNamespace(gatekeeper_metrics=hookimpl(lambda: metrics), __name__="added")
        monkeypatch.setattr(registry, "discover", lambda: discover(module))
        registry.installed.cache_clear()

    yield add
    registry.installed.cache_clear()

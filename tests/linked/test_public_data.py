"""The whole `standard` policy on a real trial. The benchmark runs the same on the larger nafld."""

import numpy as np
import pytest

import gatekeeper
from benchmarks.histories import CASES, LEAKED, cut, read
from tests.linked.clinics import checked, stopped


def groups_failed(case):
    real, other = cut(read("pbc"), 0)
    release = CASES[case](real, other, LEAKED["pbc"], np.random.default_rng(0))
    rulings = gatekeeper.check(real, release).decision.rulings
    return {r.measure.group for r in rulings if r.outcome in ("fail", "inconclusive")}


def test_one_half_passes_as_a_release_of_the_other(shared):
    assert not groups_failed("honest")


def test_the_synthesizer_is_private(shared):
    assert "privacy" not in groups_failed("synthesized")


@pytest.mark.parametrize(
    ("case", "group"),
    [
        *((case, "privacy") for case in ("reparented", "shifted", "thinned", "donor-ids")),
        ("dealt", "fidelity"),
        ("orphans", "structure"),
    ],
)
def test_a_spoilt_half_fails(shared, case, group):
    assert group in groups_failed(case)


def test_a_large_unfaithful_release_is_not_accused_of_copying(shared):
    real, other = cut(read("nafld"), 0)
    failed = stopped(checked(real, CASES["dealt"](real, other, 0, np.random.default_rng(0))))
    assert "lag-correlation" in failed
    assert "history-copies" not in failed

"""What only matters with many events, on a small register."""

import weakref

import numpy as np
import pandas as pd
import pytest

import gatekeeper
from benchmarks.register import register, saved, with_copies
from gatekeeper import workers
from gatekeeper.data.load import read_study
from gatekeeper.model.study import Study
from gatekeeper.plugin import measure
from gatekeeper_plugins.privacy.copies import pool
from gatekeeper_plugins.privacy.copies.copies import Copies
from gatekeeper_plugins.privacy.histories import candidates
from gatekeeper_plugins.privacy.membership import rows
from gatekeeper_plugins.privacy.power import Power
from gatekeeper_plugins.synthesizers.linked import synthesizer
from tests.linked.clinics import clinic, with_labs


def test_taking_tables_in_turn_and_rows_in_blocks_changes_no_measurement(monkeypatch):
    def measured():
        real, release, holdout = (with_labs(clinic(320, seed), seed) for seed in (1, 2, 3))
        return gatekeeper.check(real, release, holdout=holdout).findings.measurements

    together = measured()
    monkeypatch.setattr(measure, "LARGE", 1000)
    monkeypatch.setattr(rows, "_BLOCK", 500)
    monkeypatch.setattr(candidates, "_TALLIED", 50)
    assert measured() == together


def test_each_large_table_is_searched_once_and_freed_before_the_next(monkeypatch):
    searched, census = [], pool.census

    def watched(real, holdout):
        assert not any(earlier() for earlier in searched)
        found = census(real, holdout)
        searched.append(weakref.ref(found.table))
        return found

    monkeypatch.setattr(measure, "LARGE", 0)
    monkeypatch.setattr(pool, "census", watched)
    monkeypatch.setenv(measure.DEBUG, "1")
    study = Study.of(*read_study(*(with_labs(clinic(100, seed), seed) for seed in (1, 2, 3))))
    measure.measure(study, [Copies(), Power()])
    assert len(searched) == 3


def test_thousands_of_chance_repeats_neither_fail_other_people_nor_hide_copies(tmp_path):
    def p_value(release):
        study = Study.of(*read_study(source, release))
        return next(Copies().measure(study.table("labs"))).estimate.p_value

    real, others = ({n: register(3000, seed)[n] for n in ("patients", "labs")} for seed in (0, 1))
    source = saved(real, tmp_path / "source")
    assert p_value(saved(others, tmp_path / "others")) > 0.01
    assert p_value(saved(with_copies(others, source), tmp_path / "leaky")) < 1e-4


def test_people_keep_their_usual_labels():
    def repeats(tables):
        return tables["visits"].groupby("id").head(8).duplicated(["id", "drug"]).mean()

    real, rng = clinic(1500, 1), np.random.default_rng(0)
    who = pd.factorize(real["visits"]["id"])[0]
    usual = rng.integers(60, size=(1500, 3))[who, rng.integers(3, size=len(who))]
    drug = np.where(rng.random(len(who)) < 0.8, usual, rng.integers(60, size=len(who)))
    real["visits"]["drug"] = [f"drug {number}" for number in drug]
    assert repeats(gatekeeper.synthesize(real)) == pytest.approx(repeats(real), abs=0.03)


def test_a_release_made_in_blocks_is_the_same_on_any_number_of_cores(monkeypatch):
    def made(cores):
        monkeypatch.setattr(workers, "cores", lambda: cores)
        return gatekeeper.synthesize(clinic(2100, 1))["visits"]

    monkeypatch.setattr(synthesizer, "BLOCK", 4000)
    pd.testing.assert_frame_equal(made(1), made(3))

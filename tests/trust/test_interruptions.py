"""Real processes that race, die, or run out of room."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from gatekeeper.trust.ledger.recording import record_split
from tests.trust.parties import Party, real_data

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def run_scenario(name, folder):
    """In a fresh process, which has no threads and so can fork safely."""
    command = [sys.executable, "-m", "tests.trust.scenarios", name, folder]
    root = Path(__file__).parents[2]
    run = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout), run.stderr


def test_eight_checks_at_once_make_one_key_and_lose_no_entry(tmp_path):
    codes, notices = run_scenario("race", tmp_path)
    assert codes == [0] * 8
    assert notices.count(str(tmp_path / "home" / "key.pem")) == 1
    custodian, dossiers = Party("home", tmp_path), list(tmp_path.glob("dossier-*"))
    entries = json.loads(custodian.ok("ledger", "list", "--json"))
    assert len({entry["signature"] for entry in entries}) == len(dossiers) == 8
    assert len({entry["signer"] for entry in entries}) == 1
    custodian.ok("ledger", "verify", *dossiers)


def require_whole(folder):
    """The ledger verifies and takes more entries, and a dossier is whole or absent."""
    custodian, dossiers = Party("home", folder), list(folder.glob("dossier"))
    custodian.ok("ledger", "verify", *dossiers)
    with custodian.at_work():
        record_split(real_data(), real_data(100))
    custodian.ok("ledger", "verify")
    return bool(dossiers)


def test_a_check_killed_at_any_step_leaves_a_sound_ledger_and_no_half_dossier(tmp_path):
    codes, _ = run_scenario("kill", tmp_path)
    assert len(codes) > 20
    assert codes == [-signal.SIGKILL] * (len(codes) - 1) + [0]
    published = [require_whole(tmp_path / str(step)) for step in range(len(codes))]
    assert not published[0]
    assert published[-1]


def test_a_full_disk_at_any_step_leaves_a_sound_ledger_and_no_half_dossier(tmp_path):
    codes, _ = run_scenario("fill", tmp_path)
    assert len(codes) > 20
    assert set(codes) == {0, 2}
    for step, code in enumerate(codes):
        assert require_whole(tmp_path / str(step)) == (code == 0)
        assert not list((tmp_path / str(step)).rglob(".unfinished-*"))

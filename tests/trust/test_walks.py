"""From `check` to the recipient, by the command line alone."""

import json
from datetime import UTC, date, datetime, timedelta
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from gatekeeper.plugin.registry import installed
from tests.trust.authorities import issue, save_certificate
from tests.trust.parties import ROLES, says
from tests.trust.poppler import needs_poppler, output_of, sign_with_pdfsig, valid_signatures

APPROVALS = f'extends = "privacy"\n[approvals]\nroles = {json.dumps(ROLES)}\n'
STRICT = """
[rules.lifelike]
measure = "ks.statistic"
fail = { above = 0.001 }
waivable = true
"""


def patients(seed, path):
    rng = np.random.default_rng(seed)
    vitals = {f"vital {number}": rng.normal(90, 15, 400).round(1) for number in range(6)}
    pd.DataFrame(vitals).to_csv(path, index=False)
    return path


@pytest.fixture
def check(office, tmp_path):
    real = patients(0, tmp_path / "real.csv")
    patients(1, office.release)

    def run(policy, name, *more):
        (tmp_path / "policy.toml").write_text(policy)
        office.dossier = tmp_path / name
        options = ("--policy", tmp_path / "policy.toml", "--out", office.dossier, *more)
        return office.custodian.run("check", real, office.release, *options)

    return run


def hand_over(office, tmp_path):
    """The recipient trusts the custodian's certificate and no other."""
    certificate = tmp_path / "certificate.pdf"
    office.custodian.ok("certify", office.dossier, "--output", certificate)
    says(office.verify(certificate), 0, "CLEARED")
    says(office.verify(), 0, "CLEARED")
    says(office.recipient.run("verify", certificate, "--release", tmp_path / "real.csv"), 4)
    office.custodian.ok("ledger", "verify", office.dossier, certificate)
    return certificate


def test_four_homes_take_a_release_from_check_to_recipient(office, check, tmp_path):
    says(check(APPROVALS, "checked", "--purpose", "Teaching"), 5)
    office.officer.ok("approve", office.dossier, "--role", ROLES[0], "--yes")
    says(office.verify(), 5, ROLES[1])
    office.clinician.ok("approve", office.dossier, "--role", ROLES[1], "--yes")
    says(office.verify(hand_over(office, tmp_path)), 0, "Teaching")


@needs_poppler
def test_one_approver_signs_with_pdfsig_and_an_rsa_key(office, check, tmp_path):
    key = issue("Reader only", uses_rsa=True)
    office.custodian.ok("keys", "trust", save_certificate(key, tmp_path / "c"), "--role", ROLES[0])
    says(check(APPROVALS, "checked"), 5)
    sign_with_pdfsig(pdf := office.dossier / "report.pdf", key, ROLES[0], tmp_path)
    says(office.verify(), 5, "Reader only")
    office.clinician.ok("approve", office.dossier, "--role", ROLES[1], "--yes")
    assert valid_signatures(pdf) == 3
    assert valid_signatures(hand_over(office, tmp_path)) == 1


@needs_poppler
def test_a_waiver_turns_a_failure_into_a_pass_that_shows_it(office, check, tmp_path):
    says(check(STRICT, "failed"), 1)
    terms = ("--rule", "lifelike", "--reason", "For teaching", "--output", tmp_path / "waiver")
    office.custodian.ok("waive", office.dossier, *terms, "--expires", date.today() + timedelta(2))
    says(check(STRICT, "waived", "--waiver", tmp_path / "waiver"), 0)
    assert "For teaching" in output_of("pdftotext", "-l", "1", office.dossier / "report.pdf", "-")
    certificate = hand_over(office, tmp_path)
    assert "lifelike" in output_of("pdftotext", certificate, "-")
    says(office.verify(None, "--rerun", tmp_path / "real.csv"), 0, "Measured again")
    with mock.patch("gatekeeper.trust.status.now", return_value=datetime.now(UTC) + timedelta(4)):
        says(office.verify(), 1, "EXPIRED")
        says(office.verify(certificate), 1, "EXPIRED")


def test_a_withdrawn_release_is_not_cleared_by_a_new_check(office, check):
    policy = STRICT.replace("0.001", "0.5")
    says(check(policy, "first"), 0)
    office.custodian.ok("ledger", "withdraw", office.dossier, "--reason", "A rare ward")
    says(check(policy, "second"), 1, "withdrawn")


def test_a_rerun_agrees_on_the_same_data_and_on_no_other(office, check, tmp_path):
    real, holdout = tmp_path / "real.csv", patients(2, tmp_path / "holdout.csv")
    says(check('extends = "privacy"\n' + STRICT, "checked", "--holdout", holdout, "--seed", 7), 1)
    says(office.verify(None, "--rerun", real, "--holdout", holdout), 1, "as the dossier says")
    says(office.verify(None, "--rerun", real), 2, "--holdout")

    other = ("--rerun", patients(3, tmp_path / "other.csv"), "--holdout", holdout)
    says(office.verify(None, *other), 4, "ks.statistic")
    upgraded = dict.fromkeys(installed().versions, "99")
    with mock.patch("gatekeeper.report.disclosure.result.library_versions", return_value=upgraded):
        says(office.verify(None, *other), 1, "The methods have changed")  # it failed all the same
    says(office.verify(None, *other, by=office.custodian), 4, "not the real data")
    swapped = ("--rerun", real, "--holdout", other[1])
    says(office.verify(None, *swapped, by=office.custodian), 4, "not the holdout")

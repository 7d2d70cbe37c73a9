import shutil
from pathlib import Path

import pytest

from tests.trust.parties import ROLES, Office, make_dossier


@pytest.fixture(scope="session")
def _prepared(tmp_path_factory):
    office = Office(tmp_path_factory.mktemp("office"))
    for party in office.parties:
        party.ok("keys", "new", "--name", party.name)
        party.ok("keys", "export", "--output", party.certificate)
    for role, approver in zip(ROLES, (office.officer, office.clinician), strict=True):
        office.custodian.ok("keys", "trust", approver.certificate, "--role", role)
    for party in (office.officer, office.clinician, office.recipient, office.stranger):
        party.ok("keys", "trust", office.custodian.certificate)
    office.release.write_text("age,ward\n61,north\n47,south\n")
    make_dossier(office.custodian, office.dossier, office.release, roles=ROLES)
    return office


@pytest.fixture
def office(_prepared, tmp_path):
    """Five homes that know each other, and a dossier that passed and awaits two approvals."""
    return Office(Path(shutil.copytree(_prepared.folder, tmp_path / "office")))

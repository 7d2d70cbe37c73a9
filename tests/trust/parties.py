"""People with a home each, and small dossiers that take no measuring."""

import json
import os
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import pandas as pd
from click.testing import CliRunner

from gatekeeper.cli.main import gatekeeper
from gatekeeper.data.io.folders import digests
from gatekeeper.data.load import read_real
from gatekeeper.model.record import Record, ReleaseRecord, RuleRecord
from gatekeeper.policy.model import Policy
from gatekeeper.report.disclosed import Disclosed
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.signing_key import signing_key
from gatekeeper.workflows.dossier import enter

ROLES = ("privacy-officer", "clinical lead")
TEMPLATES = Path(__file__).parent / "templates"


@dataclass(frozen=True)
class Party:
    name: str
    folder: Path

    @property
    def home(self):
        return Home(self.folder / self.name)

    @property
    def certificate(self):
        return self.folder / f"{self.name}.crt"

    @property
    def key(self):
        return signing_key(self.home)

    @contextmanager
    def at_work(self, **variables):
        with mock.patch.dict(os.environ, GATEKEEPER_HOME=str(self.home.folder), **variables):
            yield

    def run(self, *arguments, input=None, **variables):
        with self.at_work(**variables):
            return CliRunner().invoke(gatekeeper, list(map(str, arguments)), input=input)

    def ok(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert result.exit_code == 0, result.output
        return result.stdout


class Office:
    def __init__(self, folder):
        self.folder = folder
        names = ("Custodian", "Privacy officer", "Clinical lead", "Recipient", "Stranger")
        self.parties = [Party(name, folder) for name in names]
        self.custodian, self.officer, self.clinician, self.recipient, self.stranger = self.parties
        self.release = folder / "release.csv"
        self.dossier = folder / "dossier"
        self.pdf = self.dossier / "report.pdf"

    def approve(self):
        for role, approver in zip(ROLES, (self.officer, self.clinician), strict=True):
            approver.ok("approve", self.dossier, "--role", role, "--yes")

    def verify(self, document=None, *more, by=None):
        arguments = (document or self.dossier, "--release", self.release, *more)
        return (by or self.recipient).run("verify", *arguments)


def says(result, code, words=""):
    assert result.exit_code == code, result.output
    assert words in result.output


def real_data(start=0):
    ages = range(start + 20, start + 80)
    return read_real(pd.DataFrame({"weight": [age * 7 % 31 + start + 50.5 for age in ages]}))


def small_policy(roles=(), name="ward"):
    rules = {
        "copies": {"measure": "copies.share", "fail": {"above": 0.0}},
        "discriminator": {"measure": "discriminator.auc", "fail": {"above": 0.7}, "waivable": True},
    }
    policy = {"name": name, "rules": rules, "approvals": {"roles": roles}}
    return Policy.model_validate(policy).record()


def make_record(release, verdict="pass", roles=(), **more):
    rule = RuleRecord(
        id="discriminator", group="fidelity", outcome=verdict, title="Lifelike", finding="AUC 0.613"
    )
    fields = {
        "verdict": verdict,
        "created": datetime.now(UTC).replace(microsecond=0),
        "seed": 0,
        "release": release and ReleaseRecord(name=release.name, files=digests(release)),
        "policy": small_policy(roles),
        "rules": [rule],
    }
    return Record(**fields | more)


def make_dossier(party, folder, release, variables=None, record=None, **fields):
    with party.at_work(**variables or {}):
        enter(
            record or make_record(release, **fields),
            folder,
            real=real_data(),
            holdout=None,
            template="small.html",
            templates=TEMPLATES,
        )
    return folder


def make_checked_dossier(party, folder, release, roles=(), warnings=0, **more):
    """With a whole result, as `check` makes one, so that page one can be drawn from it."""
    stored = json.loads((Path(__file__).parent / "format-1/dossier/result.json").read_text())
    (rule,) = stored["rules"]
    warned = {**rule, "outcome": "warn", "waiver": None}
    rules = [{**warned, "id": f"rule-{number}"} for number in range(warnings)]
    own = make_record(release, roles=roles, **more).model_dump(exclude={"rules"})
    own["policy"]["resolved"] = stored["policy"]["resolved"]
    record = Disclosed.model_validate(stored | own | {"rules": rules})
    return make_dossier(party, folder, release, record=record)

"""Whatever the order of commands, a certificate is issued exactly when a simple model allows it."""

import copy
import itertools
import os
import shutil
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.trust.parties import Party, says
from tests.trust.registers import APPROVED, LIGHT, RESAVED, patients, save, small_templates

CONTENTS = st.sampled_from(["a", "b"])
FORMS = ["crlf.csv", "shuffled.csv", "part.csv", "narrow.csv"]
PICK = st.integers(0, 3)  # counted back from the newest dossier
ROLE = ("--role", "privacy-officer", "--yes")
REASON = ("--reason", "As agreed")
NAMES = itertools.count()


@dataclass
class Dossier:
    folder: str
    content: str
    release: str
    passed: bool
    needs_approval: bool
    answer: str | None = None


@dataclass
class Known:
    """What the home in use knows. A restore takes it back to the backup."""

    dossiers: set = field(default_factory=set)
    releases: set = field(default_factory=set)
    for_good: set = field(default_factory=set)  # contents that are real or withdrawn
    until_corrected: set = field(default_factory=set)  # failed or rejected
    rejections: set = field(default_factory=set)  # by dossier

    def bars(self, content):
        return content in self.for_good | self.until_corrected


class Custody(RuleBasedStateMachine):
    def __init__(self, certified):
        super().__init__()
        self.custodian, self.officer = (self.new_home(each) for each in ("custodian", "officer"))
        self.known, self.dossiers, self.backup, self.certified = Known(), [], None, certified

    def new_home(self, model=None):
        party = Party(f"home-{next(NAMES)}", Path.cwd())
        if model:
            shutil.copytree(model, party.home.folder)
        return party

    def pick(self, back):
        return self.dossiers[-1 - back % len(self.dossiers)]

    @initialize(needs_approval=st.booleans())
    def start(self, needs_approval):
        self.check("a", FORMS[0], needs_approval)

    @rule(content=CONTENTS)
    def split(self, content):
        """That content turns out to be real."""
        parts = ("--train", f"{next(NAMES)}.csv", "--holdout", f"{next(NAMES)}.csv")
        self.custodian.ok("split", f"{content}-crlf.csv", *parts)
        self.known.for_good.add(content)

    @rule(content=CONTENTS, form=st.sampled_from(FORMS), needs_approval=st.booleans())
    def check(self, content, form, needs_approval):
        folder, release = f"dossier-{next(NAMES)}", f"{content}-{form}"
        policy = "approved.toml" if needs_approval else "light.toml"
        options = ("--policy", policy, "--out", folder, "--templates", "small")
        passed = not self.known.bars(content)
        code = (5 if needs_approval else 0) if passed else 1
        says(self.custodian.run("check", "real.csv", release, *options), code)
        self.dossiers.append(Dossier(folder, content, release, passed, needs_approval))
        self.known.dossiers.add(folder)
        self.known.releases.add(release)

    @rule(content=CONTENTS, form=st.sampled_from(FORMS))
    def fail_on_privacy(self, content, form):
        options = ("--holdout", "foreign.csv", "--policy", "light.toml", "--no-report")
        says(self.custodian.run("check", "real.csv", f"{content}-{form}", *options), 1)
        self.known.until_corrected.add(content)
        self.known.releases.add(f"{content}-{form}")

    @rule(back=PICK, answer=st.sampled_from(["approve", "approve", "reject"]))
    def answer(self, back, answer):
        dossier = self.pick(back)
        run = self.officer.run(answer, dossier.folder, *ROLE, *REASON)
        if run.exit_code == 0:
            assert dossier.needs_approval
            dossier.answer = answer
            if dossier.folder in self.known.dossiers:
                self.custodian.ok("ledger", "import", dossier.folder)
                self.learn_answer(dossier)

    def learn_answer(self, dossier):
        if dossier.answer == "reject" and dossier.folder not in self.known.rejections:
            self.known.rejections.add(dossier.folder)
            self.known.until_corrected.add(dossier.content)

    @rule(back=PICK)
    def withdraw(self, back):
        dossier = self.pick(back)
        is_known = dossier.release in self.known.releases
        says(
            self.custodian.run("ledger", "withdraw", dossier.release, *REASON), 0 if is_known else 2
        )
        self.known.for_good |= {dossier.content} if is_known else set()

    @precondition(lambda self: self.known.until_corrected)
    @rule()
    def correct(self):
        for release in sorted(self.known.releases):
            assert self.custodian.run("ledger", "correct", release, *REASON).exit_code in (0, 2)
        self.known.until_corrected.clear()

    @rule()
    def back_up_or_restore(self):
        secret = {"input": "a passphrase\n" * 2}
        if self.backup:
            (file, self.known), self.backup = self.backup, None
            self.custodian = self.new_home()
            self.custodian.ok("keys", "restore", file, **secret)
        else:
            self.backup = f"backup-{next(NAMES)}", copy.deepcopy(self.known)
            self.custodian.ok("keys", "backup", self.backup[0], **secret)

    @rule(back=PICK)
    def certify(self, back):
        dossier, output = self.pick(back), Path(f"certificate-{next(NAMES)}.pdf")
        is_known = dossier.folder in self.known.dossiers
        if is_known:
            self.learn_answer(dossier)
        is_approved = dossier.answer == "approve" or not dossier.needs_approval
        due = is_known and dossier.passed and is_approved and not self.known.bars(dossier.content)
        options = ("--output", output, "--templates", "small")
        run = self.custodian.run("certify", dossier.folder, *options)
        assert (run.exit_code == 0, output.exists()) == (due, due), run.output
        self.certified.append(due)

    def teardown(self):
        for back in range(len(self.dossiers)):
            self.certify(back)
        self.custodian.ok("ledger", "verify")


@pytest.fixture
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A backup's key derivation is slow on purpose, and decides nothing.
    monkeypatch.setattr(
        "gatekeeper.trust.backup.Scrypt", lambda salt, **given: Scrypt(salt, **given | {"n": 2})
    )
    save(patients(0, 60), "real.csv")
    save(patients(1, 40), "foreign.csv")
    for (seed, content), form in itertools.product(enumerate("ab", start=2), FORMS):
        RESAVED[form](patients(seed, 240), f"{content}-{form}")
    Path("light.toml").write_text(LIGHT)
    Path("approved.toml").write_text(APPROVED)
    small_templates(tmp_path / "small")
    custodian, officer = Party("custodian", tmp_path), Party("officer", tmp_path)
    for party in (custodian, officer):
        party.ok("keys", "export", "--output", party.certificate)
    custodian.ok("keys", "trust", officer.certificate, "--role", "privacy-officer")
    officer.ok("keys", "trust", custodian.certificate)


@pytest.mark.usefixtures("_files")
def test_no_order_of_commands_reaches_a_certificate_that_it_should_not():
    certified, examples = [], int(os.environ.get("GATEKEEPER_TEST_SEQUENCES", 8))
    quick = settings(
        phases=[Phase.generate],
        max_examples=examples,
        stateful_step_count=10,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(partial(Custody, certified), settings=quick)
    assert set(certified) == {True, False}

"""The page that `request` writes, in Chromium."""

import json
import shutil
from pathlib import Path
from unittest import mock

import pytest

from gatekeeper.model.record import Particulars
from gatekeeper.trust.status import Status
from tests.trust.browsers import PASSPHRASE, choose, decide, fill_in_key, make_key, unlock
from tests.trust.parties import ROLES, Party, make_checked_dossier, says

OFFICER, CLINICIAN = ROLES
HOSTILE = "</script><img src=x onerror=alert(1)>"
STORED = Path(__file__).parent / "format-1"


@pytest.fixture
def custodian(tmp_path):
    """One who trusts no one yet."""
    (custodian := Party("Custodian", tmp_path)).ok("keys", "new", "--name", f"Zoë {HOSTILE}")
    return custodian


@pytest.fixture
def ask(custodian, page, tmp_path):
    def open_request(dossier, role):
        path = tmp_path / f"{dossier.name} {role}.html"
        custodian.ok("request", dossier, "--role", role, "--output", path)
        page.goto(path.as_uri())

    return open_request


def checked(custodian, name, **more):
    (release := custodian.folder / f"{name}.csv").write_text(f"ward\n{name}\n")
    return make_checked_dossier(custodian, custodian.folder / name, release, ROLES, **more)


def test_two_approvers_go_from_no_key_to_a_certificate_after_one_rejects(
    custodian, ask, page, tmp_path
):
    certify = ("--output", certificate := tmp_path / "certificate.pdf")
    ask(first := checked(custodian, "first"), OFFICER)
    key = make_key(page, "Siobhán Ní Riain", tmp_path)
    rejection = decide(page, "Reject", "The “north” ward\nis too small 😟\u2028", tmp_path)
    read_out = page.inner_text("#confirm code")
    says(custodian.run("ledger", "import", rejection), 4, "--fingerprint")
    entered = custodian.ok("ledger", "import", rejection, "--fingerprint", read_out)
    assert f"Siobhán Ní Riain [{read_out.replace(' ', '')}]" in entered
    assert "Rejected: The “north” ward is too small 😟" in entered
    says(custodian.run("certify", first, *certify), 1, "rejected")

    ask(second := checked(custodian, "second"), CLINICIAN)
    make_key(page, "Kwame Boateng", tmp_path)
    approval = decide(page, "Approve", "Fit for teaching", tmp_path)
    custodian.ok("ledger", "import", approval, "--fingerprint", page.inner_text("#confirm code"))
    says(custodian.run("certify", second, *certify), 5, f"lacks the approval of: {OFFICER}.")

    ask(second, OFFICER)
    assert page.is_checked("#returning")
    assert "Kwame Boateng has approved" in page.inner_text("header")
    unlock(page, key)
    approval = decide(page, "Approve", "The ward is now pooled", tmp_path)
    assert page.is_hidden("#confirm")
    custodian.ok("ledger", "import", approval)
    custodian.ok("certify", second, *certify)

    custodian.ok("keys", "export", "--output", custodian.certificate)
    given = ("--release", tmp_path / "second.csv", "--trust", custodian.certificate)
    shown = Party("Recipient", tmp_path).ok("verify", certificate, *given)
    assert all(words in shown for words in ("CLEARED", "Kwame Boateng", read_out.replace(" ", "")))


def test_it_shows_the_signed_dossier_as_text_and_fetches_nothing(custodian, ask, page, tmp_path):
    events = []
    for event in ("request", "dialog", "pageerror"):
        page.on(event, events.append)
    page.set_viewport_size({"width": 360, "height": 700})
    dossier = checked(custodian, "checked", particulars=Particulars(purpose=HOSTILE), warnings=1)
    (dossier / "result.json").write_text("The page is drawn from the PDF alone.")
    ask(dossier / "report.pdf", OFFICER)
    assert HOSTILE in page.inner_text(".sheet")
    assert "spread differently" in page.inner_text(".sheet")
    assert HOSTILE in page.inner_text("header")
    make_key(page, HOSTILE, tmp_path)
    assert page.inner_text("#signer") == HOSTILE
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    with page.expect_download() as download:
        page.click("#save-dossier")
    assert download.value.path().read_bytes() == (dossier / "report.pdf").read_bytes()
    assert [event.url for event in events] == [page.url]


def test_it_shows_a_dossier_of_format_1(cli, home, page, tmp_path):
    shutil.copytree(STORED / "home", home)
    # That release was withdrawn, and so would get no page.
    custodian = Party(home.name, home.parent)
    with mock.patch("gatekeeper.trust.verifying.status_of", return_value=Status.AWAITING):
        custodian.ok("request", STORED / "dossier", "--role", OFFICER, "--output", "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    signed = json.loads((STORED / "dossier/result.json").read_text())
    for words in (signed["release"]["files"][0]["sha256"], "Waived", "An example"):
        assert words in page.inner_text(".sheet")


def test_each_slip_with_a_key_is_explained(custodian, ask, page, tmp_path):
    def fault(words):
        page.get_by_role("alert").filter(has_text=words).wait_for()

    ask(dossier := checked(custodian, "checked"), OFFICER)
    assert page.is_disabled("#reason")
    for name, repeated, words in (("A", "another one", "differ"), ("é" * 40, PASSPHRASE, "long")):
        fill_in_key(page, name, repeated)
        page.click("#make button")
        fault(words)
    key = make_key(page, "Ada", tmp_path)
    approval = decide(page, "Approve", "Fit", tmp_path)
    custodian.ok("ledger", "import", approval, "--fingerprint", page.inner_text("#confirm code"))
    page.fill("#reason", "On second thoughts")
    assert page.is_hidden("#signed")
    says(custodian.run("ledger", "import", key), 2, "keep to themselves")
    assert page.evaluate("localStorage.length") == 0

    ask(dossier, CLINICIAN)
    (renamed := tmp_path / "renamed.json").write_text(key.read_text().replace('"Ada"', '"Eve"'))
    unlock(page, key, "a wrong passphrase")
    fault("passphrase is wrong")
    unlock(page, approval)
    fault("not a key file")
    unlock(page, renamed)
    fault("damaged")
    unlock(page, key)
    choose(page, "Approve", "Fit")
    page.click("#decide button")
    fault("two roles")

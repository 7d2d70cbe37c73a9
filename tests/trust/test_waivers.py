from datetime import UTC, date, datetime, timedelta

import pytest

from gatekeeper.data.io.folders import digests
from gatekeeper.errors import InputError, UntrustedError
from gatekeeper.plugin.registry import installed
from gatekeeper.policy.load import load_policy, shipped
from gatekeeper.trust.approvals.waivers import load_waivers
from tests.trust.parties import ROLES, says, small_policy

SOON = date.today() + timedelta(30)


def waive(office, party=None, rule="discriminator", expires=SOON):
    terms = ("--rule", rule, "--reason", "For teaching", "--expires", expires)
    output = ("--output", office.folder / "waiver.json")
    return (party or office.officer).run("waive", office.dossier, *terms, *output)


def load(office, policy=None, days=0):
    time, policy = datetime.now(UTC) + timedelta(days), policy or small_policy(ROLES)
    with office.custodian.at_work():
        files = digests(office.release)
        return load_waivers([office.folder / "waiver.json"], files, policy, time)


def test_an_approver_waives_a_rule_and_the_file_survives_a_mail_program(office):
    says(waive(office), 0)
    file = office.folder / "waiver.json"
    file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    (waiver,) = load(office)
    assert (waiver.rule, waiver.reason, waiver.expires) == ("discriminator", "For teaching", SOON)
    assert waiver.signer.startswith("Privacy officer")
    assert "For teaching" in office.officer.ok("ledger")


def test_an_expired_waiver_is_refused(office):
    says(waive(office, expires=date.today() - timedelta(2)), 2, "in the past")
    waive(office)
    with pytest.raises(InputError, match="expired"):
        load(office, days=32)


def test_a_waiver_for_another_file_is_refused(office):
    waive(office)
    office.release.write_text("age,ward\n62,north\n")
    with pytest.raises(UntrustedError, match="another release"):
        load(office)


def test_a_waiver_for_another_policy_is_refused(office):
    waive(office)
    with pytest.raises(UntrustedError, match="another policy"):
        load(office, small_policy(ROLES, name="open"))


def test_an_edited_waiver_is_refused(office):
    waive(office)
    file = office.folder / "waiver.json"
    file.write_text(file.read_text().replace(str(SOON), "2999-01-01"))
    with pytest.raises(UntrustedError, match="altered"):
        load(office)


def test_a_strangers_waiver_is_refused_until_they_are_trusted_for_waivers(office):
    waive(office, office.stranger)
    with pytest.raises(UntrustedError, match="not trusted"):
        load(office)
    office.custodian.ok("keys", "trust", office.stranger.certificate, "--role", "waivers")
    assert load(office)


def test_another_signed_file_is_no_waiver(office):
    office.custodian.ok("ledger", "withdrawals", "--output", office.folder / "waiver.json")
    with pytest.raises(UntrustedError, match="is no waiver"):
        load(office)


def test_only_a_rule_that_the_policy_allows_can_be_waived(office):
    says(waive(office, rule="copies"), 2, "allows no waiver")
    says(waive(office, rule="discriminater"), 2, "Did you mean 'discriminator'?")
    assert not (office.folder / "waiver.json").exists()


@pytest.mark.parametrize("name", shipped())
def test_no_shipped_policy_allows_a_waiver_for_copies_or_membership(name):
    rules = load_policy(name, installed()).rules.values()
    guarded = [rule for rule in rules if rule.measure.startswith(("copies", "membership"))]
    assert guarded
    assert not any("fail" in rule.waivable_outcomes for rule in guarded)

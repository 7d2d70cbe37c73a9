from gatekeeper_digit_preference import DigitPreference

from gatekeeper.plugin.testing import check_metric


def test_keeps_the_contract():
    check_metric(DigitPreference())

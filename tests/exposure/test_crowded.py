import gatekeeper
from gatekeeper.workflows.demo.appointments import simulate_appointments


def test_a_ratio_that_rests_on_a_few_rows_raises_no_warning():
    real, fresh = simulate_appointments(300, 0), simulate_appointments(300, 10)
    assert gatekeeper.check(real, fresh).outcomes["closest-record"] == "pass"

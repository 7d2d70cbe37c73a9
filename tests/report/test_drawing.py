from itertools import combinations

import pytest

from gatekeeper.model.measurement import Unit
from gatekeeper.report import wording
from gatekeeper.report.charts.drawing import Point, scatter
from gatekeeper.report.figure import Figure


def test_points_in_one_place_get_names_that_do_not_overlap():
    here, hidden = Figure(value=0.5, low=0.4, high=0.6), Figure(value=None, suppressed="1-9")
    points = [*(Point(f"release {n}", here, here) for n in range(8)), Point("gone", here, hidden)]
    names = [label for label in scatter(points, "x", "y").labels if label.style == "name"]
    assert [name.text for name in names] == [f"release {n}" for n in range(8)]
    assert all(abs(one.y - other.y) >= 7 for one, other in combinations(names, 2))


@pytest.mark.parametrize(
    ("number", "unit", "text"),
    [
        (0.00004, Unit.SHARE, "0.004%"),
        (0.99999, Unit.SHARE, ">99.9%"),
        (1.0, Unit.SHARE, "100%"),
        (-0.0181, Unit.NUMBER, "−0.018"),
        (1234.5, Unit.NUMBER, "1,234"),
        (0.0, Unit.P_VALUE, "<0.001"),
    ],
)
def test_some_is_never_shown_as_none_nor_nearly_all_as_all(number, unit, text):
    assert wording.amount(number, unit) == text

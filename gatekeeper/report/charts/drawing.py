"""The geometry of each chart. Templates turn it into SVG, and choose the colours."""

from collections.abc import Callable, Iterable
from typing import Any

from gatekeeper.report.charts import AnyChart, analyses, grids, plots
from gatekeeper.report.charts.canvas import Canvas, fitted
from gatekeeper.report.charts.distributions import distribution, panels
from gatekeeper.report.charts.gauge import gauge, gauge_key
from gatekeeper.report.charts.scatter import Point, scatter

__all__ = ["Point", "every", "fitted", "gauge", "gauge_key", "panels", "scatter"]

_NO_PICTURE = ("profiles", "withheld")  # the templates set these out themselves
_BY_KIND: dict[str, Callable[[Any], Canvas]] = {
    "distribution": distribution,
    "density": grids.density,
    "associations": grids.associations,
    "comparison": plots.comparison,
    "curves": plots.curves,
    "events": plots.events,
    "forest": analyses.forest,
    "survival": analyses.survival,
}


def every(charts: Iterable[AnyChart]) -> list[tuple[AnyChart, Canvas]]:
    """Each chart that is one picture, with that picture."""
    return [
        (chart, _BY_KIND[chart.kind](chart)) for chart in charts if chart.kind not in _NO_PICTURE
    ]

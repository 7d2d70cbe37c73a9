"""The geometry of each chart. Templates turn it into SVG, and choose the colours."""

from collections.abc import Callable, Iterable
from typing import Any

from gatekeeper.report.charts import AnyChart, grids, plots
from gatekeeper.report.charts.canvas import Canvas, fitted
from gatekeeper.report.charts.distributions import distribution, panels
from gatekeeper.report.charts.gauge import gauge, gauge_key
from gatekeeper.report.charts.scatter import Point, scatter

__all__ = ["Point", "every", "fitted", "gauge", "gauge_key", "panels", "scatter"]

_BY_KIND: dict[str, Callable[[Any], Canvas]] = {
    "distribution": distribution,
    "density": grids.density,
    "associations": grids.associations,
    "comparison": plots.comparison,
    "curves": plots.curves,
    "events": plots.events,
}


def every(charts: Iterable[AnyChart]) -> list[tuple[AnyChart, Canvas]]:
    """Each chart that is one picture, with that picture."""
    return [(chart, _BY_KIND[chart.kind](chart)) for chart in charts if chart.kind in _BY_KIND]

"""The geometry of each chart. Templates turn it into SVG, and choose the colours."""

from collections.abc import Callable, Iterable
from typing import Any

from gatekeeper.report.charts import AnyChart
from gatekeeper.report.drawing import grids, plots
from gatekeeper.report.drawing.canvas import Canvas, fitted
from gatekeeper.report.drawing.distributions import distribution, panels
from gatekeeper.report.drawing.gauge import gauge, gauge_key
from gatekeeper.report.drawing.scatter import Point, scatter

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

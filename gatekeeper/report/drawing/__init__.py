"""The geometry of each chart. Templates turn it into SVG, and choose the colours."""

from gatekeeper.report.drawing.gauge import gauge
from gatekeeper.report.drawing.scatter import Point, scatter

__all__ = ["Point", "gauge", "scatter"]

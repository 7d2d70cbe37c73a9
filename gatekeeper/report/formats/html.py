"""The dossier's content as one file for a browser, and its summary for a notebook."""

from pathlib import Path

from gatekeeper.report.disclosed import Disclosed
from gatekeeper.report.formats.templating import fill


def render_html(disclosed: Disclosed, templates: Path | None = None) -> str:
    """Self-contained: it fetches nothing. Unlike the PDF, its tables hold every column."""
    return fill("dossier.html", disclosed, templates, medium="screen", scale=1.0)


def notebook_view(disclosed: Disclosed) -> str:
    """In a frame of its own, so that its styles and the notebook's leave each other alone."""
    return fill("notebook.html", disclosed, None, page=render_html(disclosed))

"""What this installation can do, and how to get what it lacks."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec

from gatekeeper.errors import GatekeeperError
from gatekeeper.report.formats.pdf import load_weasyprint, missing_glyphs
from gatekeeper.system.files import can_write_in
from gatekeeper.trust.home import Home

_EXTRAS = {
    "vae": (("jax", "optax"), "the synthesizer geometry-vae"),
    "dp": (("opendp", "mbi"), "the synthesizer aim"),
    "databases": (("duckdb", "sqlalchemy", "psycopg"), "DuckDB files and database URLs"),
    "umap": (("umap",), "the map that the policy dementia-cohort asks for"),
    "dask": (("distributed",), "--scheduler"),
}
_PANGO = {
    "linux": "apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "darwin": "brew install pango",
}
_OPENMP = {"linux": "apt-get install libgomp1", "darwin": "brew install libomp"}
_CONDA = "use the conda-forge environment in docs/installing.md"


@dataclass(frozen=True)
class Need:
    what: str
    met: bool
    remedy: str
    optional: bool = False


def needs() -> Iterator[Need]:
    pango = _works(load_weasyprint)
    yield Need("Pango, for PDFs", pango, _or_conda(_PANGO))
    if pango:
        yield Need("A font", _draws("Aé"), _or_conda({"linux": "apt-get install fonts-liberation"}))
        remedy = "install Noto Sans CJK (apt-get install fonts-noto-cjk)"
        yield Need("A font for Chinese and Japanese names", _draws("年"), remedy, optional=True)
    yield Need(
        "OpenMP, for LightGBM", _works(lambda: import_module("lightgbm")), _or_conda(_OPENMP)
    )
    yield _plugins()
    yield _home()
    for extra, (modules, purpose) in _EXTRAS.items():
        remedy = f"pip install '.[{extra}]' in Gatekeeper's folder"
        present = all(map(find_spec, modules))
        yield Need(f"The extra [{extra}], for {purpose}", present, remedy, optional=True)


def _or_conda(commands: dict[str, str]) -> str:
    return f"{commands[sys.platform]}, or {_CONDA}" if sys.platform in commands else _CONDA


def _works(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except (ImportError, OSError, GatekeeperError):
        return False
    return True


def _draws(text: str) -> bool:
    with missing_glyphs() as missing:
        load_weasyprint().HTML(string=text).write_pdf()
    return not missing


def _plugins() -> Need:
    from gatekeeper.plugin.registry import installed

    try:
        registry = installed()
        plugins = [*registry.metrics, *registry.synthesizers, *registry.column_models]
    except GatekeeperError as cause:
        return Need("Plugins", False, str(cause))
    return Need("Plugins", bool(plugins), "install Gatekeeper with pip, which registers them")


def _home() -> Need:
    folder = Home.current().folder.absolute()
    remedy = "set GATEKEEPER_HOME to a folder that you can write to"
    return Need(f"A home for your key and ledger ({folder})", can_write_in(folder), remedy)

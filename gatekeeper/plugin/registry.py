"""Find the installed plugins."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Generic, TypeVar

import pluggy

from gatekeeper.errors import GatekeeperError, InputError, PluginError, near_miss
from gatekeeper.model.measurement import Measure
from gatekeeper.plugin import hooks
from gatekeeper.plugin.kinds import ColumnModel, Metric, Plugin, Synthesizer
from gatekeeper.system.validation import validated

Kind = TypeVar("Kind", bound=Plugin)
Named = TypeVar("Named")


class Catalogue(Generic[Kind]):
    """The plugins of one kind, by name. Their hook is called on first use."""

    def __init__(self, kind: str, hook: Callable[[], list[Iterable[type[Kind]]]]) -> None:
        self.kind, self._hook = kind, hook

    @cached_property
    def classes(self) -> dict[str, type[Kind]]:
        with _loading():
            offered = self._hook()[::-1]  # pluggy calls the last registered first
        return _unique(self.kind, ((cls.name, cls) for offer in offered for cls in offer))

    def __iter__(self) -> Iterator[type[Kind]]:
        return iter(self.classes.values())

    def build(
        self,
        name: str,
        settings: Mapping[str, Any] | None = None,
        error: type[GatekeeperError] = InputError,
    ) -> Kind:
        if name not in self.classes:
            raise error(f"There is no {self.kind} '{name}'. {near_miss(name, self.classes)}")
        return validated(self.classes[name], settings or {}, f"Settings of '{name}'", error)


@dataclass(frozen=True)
class Registry:
    metrics: Catalogue[Metric]
    synthesizers: Catalogue[Synthesizer]
    column_models: Catalogue[ColumnModel]
    measures: Mapping[str, Measure]
    versions: Mapping[str, str]  # of each distribution that holds a plugin


def _unique(kind: str, named: Iterable[tuple[str, Named]]) -> dict[str, Named]:
    found: dict[str, Named] = {}
    for name, thing in named:
        if name in found:
            raise PluginError(f"Two plugins claim the {kind} '{name}'. Uninstall one of them.")
        found[name] = thing
    return found


@contextmanager
def _loading() -> Iterator[None]:
    try:
        yield
    except Exception as cause:
        message = f"A plugin cannot be loaded ({cause!r}). Mend or uninstall it."
        raise PluginError(message) from cause


def discover(*modules: object) -> Registry:
    """The plugins of every entry point, and of `modules`."""
    manager = pluggy.PluginManager(hooks.GROUP)
    manager.add_hookspecs(hooks)
    with _loading():
        manager.load_setuptools_entrypoints(hooks.GROUP)
        for module in modules:
            manager.register(module)
        manager.check_pending()
    catalogue = Catalogue[Metric]("metric", manager.hook.gatekeeper_metrics)
    return Registry(
        catalogue,
        Catalogue("synthesizer", manager.hook.gatekeeper_synthesizers),
        Catalogue("column model", manager.hook.gatekeeper_column_models),
        _unique("measure", ((m.name, m) for metric in catalogue for m in metric.measures)),
        {dist.project_name: dist.version for _, dist in manager.list_plugin_distinfo()},
    )


@cache
def installed() -> Registry:
    return discover()

"""`gatekeeper plugins`."""

import click

from gatekeeper.plugin.kinds import Metric, Plugin
from gatekeeper.plugin.registry import installed


@click.command()
def command() -> None:
    """List the installed plugins, with the measures and settings of each."""
    registry = installed()
    formatter = click.HelpFormatter()
    for catalogue in (registry.metrics, registry.synthesizers, registry.column_models):
        with formatter.section(f"{catalogue.kind.capitalize()}s"):
            formatter.write_dl([(plugin.name, _described(plugin)) for plugin in catalogue])
    with formatter.section("From"):
        formatter.write_dl(list(registry.versions.items()))
    click.echo(formatter.getvalue(), nl=False)


def _described(plugin: type[Plugin]) -> str:
    measures = [m.name for m in plugin.measures] if issubclass(plugin, Metric) else []
    lists = {"Measures": measures, "Settings": list(plugin.model_fields)}
    listed = (f"{title}: {', '.join(names)}." for title, names in lists.items() if names)
    return " ".join([plugin.summary(), *listed])

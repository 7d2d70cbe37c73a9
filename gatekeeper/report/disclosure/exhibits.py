"""From each kind of exhibit to its chart. One that cannot be made safe is left out."""

import math
from collections.abc import Callable
from dataclasses import astuple
from typing import Any

from gatekeeper import exhibits
from gatekeeper.exhibits import Exhibit, Side
from gatekeeper.model.measurement import Estimate
from gatekeeper.report import charts
from gatekeeper.report.disclosure import pictures
from gatekeeper.report.disclosure.estimates import figures_of
from gatekeeper.report.disclosure.people import is_few
from gatekeeper.report.disclosure.profiles import profile
from gatekeeper.report.disclosure.source import Source
from gatekeeper.report.figure import FEWEST
from gatekeeper.report.rounding import rounded

_MOST_BARS = 16
_MOST_TIMELINES = 12


def chart_of(exhibit: Exhibit, source: Source, passed: bool) -> charts.AnyChart | None:
    # The timelines of a release that did not pass may be real people's.
    if source.population < FEWEST or (isinstance(exhibit, exhibits.Timelines) and not passed):
        return None
    make = next((make for kind, make in _MAKERS.items() if isinstance(exhibit, kind)), None)
    return make(exhibit, source) if make else None


def _caption(exhibit: Exhibit) -> dict[str, Any]:
    return {name: getattr(exhibit, name) for name in charts.Chart.model_fields}


def _profiles(exhibit: exhibits.ColumnProfiles, source: Source) -> charts.Profiles | None:
    if is_few(exhibit.real.people) or is_few(exhibit.release.people) or not exhibit.columns:
        return None
    rows = {Side.REAL: len(exhibit.real), Side.SYNTHETIC: len(exhibit.release)}
    names = sorted(exhibit.columns, key=source.is_lopsided)  # their rank would tell of the few
    columns = tuple(profile(exhibit, name, source) for name in names)
    return charts.Profiles(**_caption(exhibit), rows=rows, columns=columns)


def _distribution(exhibit: exhibits.Histogram, source: Source) -> charts.Distribution | None:
    bins = pictures.histogram(exhibit)
    return charts.Distribution(**_caption(exhibit), axis=exhibit.axis, bins=bins) if bins else None


def _density(exhibit: exhibits.DensityMap, source: Source) -> charts.Density | None:
    shades = pictures.density(exhibit)
    return charts.Density(**_caption(exhibit), shades=shades) if shades else None


def _curves(exhibit: exhibits.RocCurves, source: Source) -> charts.Curves | None:
    points = pictures.curves(exhibit)
    return charts.Curves(**_caption(exhibit), points=points) if points else None


def _associations(exhibit: exhibits.Heatmaps, source: Source) -> charts.Associations | None:
    eligible = [at for at, name in enumerate(exhibit.names) if not source.is_lopsided(name)]
    if len(eligible) < 2:
        return None
    chosen, matrices = pictures.associations(exhibit, eligible)
    return charts.Associations(
        **_caption(exhibit),
        names=tuple(exhibit.names[at] for at in chosen),
        partial=len(chosen) < len(exhibit.names),
        matrices=matrices,
    )


def _comparison(exhibit: exhibits.Bars, source: Source) -> charts.Comparison | None:
    bars = {name: bar for name, bar in exhibit.bars.items() if all(map(_is_finite, bar.values()))}
    sides = {side: {name: bar[side] for name, bar in bars.items() if side in bar} for side in Side}
    figures = {s: figures_of(parts, exhibit.unit, source.population) for s, parts in sides.items()}
    cover = {name for parts in sides.values() for name in source.covering(parts)}
    named = {
        name: {side: figures[side][name] for side in bar}
        for name, bar in bars.items()
        if name not in cover and all(source.may_name(name, e.out_of) for e in bar.values())
    }
    # In its true place, a suppressed bar could be read from its neighbours.
    ordered = sorted(named, key=lambda name: any(f.suppressed for f in named[name].values()))
    shown = {name: named[name] for name in ordered[:_MOST_BARS]}
    if all(figure.suppressed for bar in shown.values() for figure in bar.values()):
        return None
    partial = len(shown) < len(exhibit.bars)
    return charts.Comparison(
        **_caption(exhibit), axis=exhibit.axis, unit=exhibit.unit, bars=shown, partial=partial
    )


def _is_finite(estimate: Estimate) -> bool:
    return all(math.isfinite(number or 0) for number in astuple(estimate))


def _events(exhibit: exhibits.Timelines, source: Source) -> charts.Events | None:
    histories = [times for times in exhibit.people if len(times)][:_MOST_TIMELINES]
    people = tuple(tuple(sorted({rounded(time, 2) for time in times})) for times in histories)
    return charts.Events(**_caption(exhibit), axis=exhibit.axis, people=people) if people else None


_MAKERS: dict[type[Exhibit], Callable[[Any, Source], charts.AnyChart | None]] = {
    exhibits.ColumnProfiles: _profiles,
    exhibits.Histogram: _distribution,
    exhibits.DensityMap: _density,
    exhibits.RocCurves: _curves,
    exhibits.Heatmaps: _associations,
    exhibits.Bars: _comparison,
    exhibits.Timelines: _events,
}

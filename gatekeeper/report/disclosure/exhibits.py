"""From each kind of exhibit to its chart, or to a line that says why there is none."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, replace
from typing import Any

from gatekeeper import exhibits
from gatekeeper.errors import PluginError
from gatekeeper.exhibits import Exhibit, Side
from gatekeeper.model.measurement import Estimate, Unit
from gatekeeper.report import charts
from gatekeeper.report.disclosure import pictures
from gatekeeper.report.disclosure.estimates import figure_of, figures_of
from gatekeeper.report.disclosure.profiles import profile
from gatekeeper.report.disclosure.source import Source
from gatekeeper.report.figure import FEWEST, Figure, rounded

_MOST_BARS = 16
_MOST_TERMS = 30
_MOST_GROUPS = 6
_MOST_TIMELINES = 12

Sided = Mapping[str, Mapping[Side, Estimate]]


def chart_of(exhibit: Exhibit, source: Source, passed: bool) -> charts.AnyChart:
    if isinstance(exhibit, exhibits.Timelines) and not passed:
        return withheld(exhibit, "in a release that did not pass, they may be real people’s")
    try:
        make = next(make for kind, make in _MAKERS.items() if isinstance(exhibit, kind))
        chart = make(exhibit, source) if source.population >= FEWEST else None
    except Exception as cause:
        # Only the type is kept: a library's message may quote a real cell.
        raise PluginError(
            f"The exhibit '{exhibit.title}' of the metric '{exhibit.metric}' cannot be drawn: "
            f"{type(cause).__name__}. Check its fields against gatekeeper.exhibits."
        ) from cause
    return chart or withheld(exhibit)


def withheld(exhibit: Exhibit, reason: str = "too few people stand behind it") -> charts.Withheld:
    return charts.Withheld(**_caption(exhibit), reason=reason)


def _caption(exhibit: Exhibit) -> dict[str, Any]:
    return {name: getattr(exhibit, name) for name in charts.Chart.model_fields}


def _profiles(exhibit: exhibits.ColumnProfiles, source: Source) -> charts.Profiles | None:
    if min(exhibit.real.people, exhibit.release.people) < FEWEST or not exhibit.columns:
        return None
    sides = {Side.REAL: exhibit.real, Side.SYNTHETIC: exhibit.release}
    rows = {side: source.rows(table, side) for side, table in sides.items()}
    names = sorted(exhibit.columns, key=source.is_lopsided)  # their rank would tell of the few
    columns = {name: profile(exhibit, name, source) for name in names}
    for heading, exact in exhibit.figures.items():
        shown = {name: column.figures.get(heading) for name, column in columns.items()}
        names = _reranked(names, exact, shown)
    return charts.Profiles(
        **_caption(exhibit), rows=rows, columns=tuple(columns[name] for name in names)
    )


def _reranked(
    names: Sequence[str], exact: Mapping[str, float], shown: Mapping[str, float | None]
) -> list[str]:
    """Names that came largest first are ranked again, by the figures that are shown."""
    figures = [exact.get(name, -math.inf) for name in names]
    if figures != sorted(figures, reverse=True):
        return [*names]
    return sorted(names, key=lambda n: math.inf if (each := shown.get(n)) is None else -each)


def _distribution(exhibit: exhibits.Histogram, source: Source) -> charts.Distribution | None:
    bins = pictures.histogram(exhibit, source)
    return charts.Distribution(**_caption(exhibit), axis=exhibit.axis, bins=bins) if bins else None


def _density(exhibit: exhibits.DensityMap, source: Source) -> charts.Density | None:
    shades = pictures.density(exhibit, source)
    return charts.Density(**_caption(exhibit), shades=shades) if shades else None


def _curves(exhibit: exhibits.RocCurves, source: Source) -> charts.Curves | None:
    curves = {side: pictures.roc_curve(exhibit, side, source.noise) for side in exhibit.scores}
    points = {side: curve for side, curve in curves.items() if curve}
    return charts.Curves(**_caption(exhibit), points=points) if points else None


def _survival(exhibit: exhibits.SurvivalCurves, source: Source) -> charts.Survival | None:
    groups: dict[str, dict[Side, charts.Curve]] = {}
    for name, sides in exhibit.groups.items():
        curves = {s: pictures.survival_curve(f, source.noise_on(s), name) for s, f in sides.items()}
        if curves.get(Side.REAL) and source.may_name(name) and len(groups) < _MOST_GROUPS:
            groups[name] = {side: curve for side, curve in curves.items() if curve}
    partial = sum(map(len, groups.values())) < sum(map(len, exhibit.groups.values()))
    chart = charts.Survival(**_caption(exhibit), axis=exhibit.axis, groups=groups, partial=partial)
    return chart if groups else None


def _associations(exhibit: exhibits.Heatmaps, source: Source) -> charts.Associations | None:
    eligible = [at for at, name in enumerate(exhibit.names) if not source.is_lopsided(name)]
    if len(eligible) < 2:
        return None
    chosen, matrices = pictures.associations(exhibit, eligible, source)
    return charts.Associations(
        **_caption(exhibit),
        names=tuple(exhibit.names[at] for at in chosen),
        partial=len(chosen) < len(exhibit.names),
        matrices=matrices,
    )


def _comparison(exhibit: exhibits.Bars, source: Source) -> charts.Comparison | None:
    bars = _nameable(exhibit.bars, source)
    names, figures = [*bars], {}
    limits = (0.0, 1.0) if exhibit.unit is Unit.SHARE else (0.0, math.inf)
    for side in Side:
        parts = {name: bar[side] for name, bar in bars.items() if side in bar}
        is_within = all(limits[0] <= part.value <= limits[1] for part in parts.values())
        figures[side] = figures_of(parts, exhibit.unit, source, *[limits] * is_within)
        if parts:
            exact = {name: part.value for name, part in parts.items()}
            names = _reranked(names, exact, {n: f.value for n, f in figures[side].items()})
    named = {name: {side: figures[side][name] for side in bars[name]} for name in names}
    # In its true place, a suppressed bar could be read from its neighbours.
    names.sort(key=lambda name: any(figure.suppressed for figure in named[name].values()))
    shown = {name: named[name] for name in names[:_MOST_BARS]}
    if all(figure.suppressed for bar in shown.values() for figure in bar.values()):
        return None
    partial = len(shown) < len(exhibit.bars)
    return charts.Comparison(
        **_caption(exhibit), axis=exhibit.axis, unit=exhibit.unit, bars=shown, partial=partial
    )


def _nameable(named: Sided, source: Source) -> Sided:
    """Without those of small groups, those that would give one away, and those with no number."""
    by_side = ({name: each[side] for name, each in named.items() if side in each} for side in Side)
    cover = {name for parts in by_side for name in source.covering(parts)}
    return {
        name: each
        for name, each in named.items()
        if name not in cover
        and all(_is_finite(e) and source.may_name(name, e.out_of) for e in each.values())
    }


def _is_finite(estimate: Estimate) -> bool:
    return all(math.isfinite(number or 0) for number in astuple(estimate))


def _forest(exhibit: exhibits.ForestPlot, source: Source) -> charts.Forest | None:
    shown = _ratio if exhibit.is_ratio else lambda e, source: figure_of(e, Unit.NUMBER, source)
    terms = {
        name: {side: shown(estimate, source) for side, estimate in sides.items()}
        for name, sides in [*_nameable(exhibit.terms, source).items()][:_MOST_TERMS]
    }
    partial = len(terms) < len(exhibit.terms)
    chart = charts.Forest(
        **_caption(exhibit),
        axis=exhibit.axis,
        is_ratio=exhibit.is_ratio,
        terms=terms,
        partial=partial,
    )
    return chart if terms else None


def _ratio(estimate: Estimate, source: Source) -> Figure:
    """Its noise goes on the scale on which its interval is symmetric."""

    ends = {name: getattr(estimate, name) for name in ("value", "low", "high")}
    logarithms = {name: math.log(end) for name, end in ends.items() if end is not None}
    noisy = source.perturbation.estimate(replace(estimate, **logarithms), Unit.NUMBER)  # type: ignore[arg-type]
    # A ratio for each day or gram lies close to 1, and needs more digits than other figures.
    ratios = {name: rounded(math.exp(getattr(noisy, name)), 7) for name in logarithms}
    return Figure.model_validate(ratios)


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
    exhibits.ForestPlot: _forest,
    exhibits.SurvivalCurves: _survival,
}

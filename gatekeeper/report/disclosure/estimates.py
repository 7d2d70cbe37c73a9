"""From estimates to figures: counts of 1 to 9 people are suppressed, and the rest get noise."""

import math
from collections.abc import Mapping
from dataclasses import replace

from gatekeeper.model.measurement import Estimate, Unit
from gatekeeper.report.disclosure.people import is_few
from gatekeeper.report.disclosure.perturbation import UNBOUNDED
from gatekeeper.report.disclosure.source import Source
from gatekeeper.report.figure import FEWEST, Figure, rounded

DIGITS = 4
RELATED = Figure(value=None, suppressed="1-9", because="related")


def figure_of(
    estimate: Estimate, unit: Unit, source: Source, limits: tuple[float, float] = UNBOUNDED
) -> Figure:
    if is_few(population := source.population):
        return RELATED
    estimate = _counted(estimate, unit, population)
    figure = rounded_figure(source.perturbed(estimate, unit, limits), unit)
    if _reference_tells(estimate, unit, population):
        figure = figure.model_copy(update={"reference": None, "reference_suppressed": "1-9"})
    people, out_of = estimate.people or 0, estimate.out_of or 0
    if is_few(people) or is_few(out_of - people):
        hidden = dict.fromkeys(("value", "low", "high", "p_value"))
        why = {"suppressed": "1-9", "because": _because(estimate, unit)}
        return figure.model_copy(update=hidden | why)
    return figure


def figures_of(
    parts: Mapping[str, Estimate],
    unit: Unit,
    source: Source,
    limits: tuple[float, float] = UNBOUNDED,
) -> dict[str, Figure]:
    """Where the parts add up to a whole, further ones are suppressed to cover a small one."""
    figures = {name: figure_of(estimate, unit, source, limits) for name, estimate in parts.items()}
    counts = {name: _counted(e, unit, source.population) for name, e in parts.items()}
    if set(parts) <= source.columns or not _add_up(list(counts.values()), source.population):
        return figures
    people = {name: estimate.people or 0 for name, estimate in counts.items()}
    hidden = [people[name] for name, figure in figures.items() if figure.suppressed]
    for name in sorted(people, key=people.__getitem__):
        if people[name] and not figures[name].suppressed:
            if len(hidden) != 1 and not is_few(sum(hidden)):
                break
            figures[name] = RELATED
            hidden.append(people[name])
    return figures


def rounded_figure(estimate: Estimate, unit: Unit) -> Figure:
    if unit is Unit.PARAMETER:
        return Figure(value=estimate.value)
    is_count = unit in (Unit.PEOPLE, Unit.COUNT) and estimate.value == round(estimate.value)
    return Figure(
        value=round(estimate.value) if is_count else _number(estimate.value),
        low=_number(estimate.low),
        high=_number(estimate.high),
        reference=_number(estimate.reference),
        p_value=estimate.p_value and rounded(estimate.p_value, DIGITS),
    )


def _number(number: float | None) -> float | None:
    """Below 1e-12 is arithmetic's noise."""
    return None if number is None else rounded(round(number, 12), DIGITS)


def _counted(estimate: Estimate, unit: Unit, population: int) -> Estimate:
    """A number of people is a count among the population, whether or not its metric says so."""
    if unit is not Unit.PEOPLE:
        return estimate
    people = round(estimate.value)
    if estimate.people is not None and not is_few(people):
        people = estimate.people
    return replace(estimate, people=people, out_of=estimate.out_of or population)


def _because(estimate: Estimate, unit: Unit) -> str | None:
    """Whether the value is that of a few people, of all but a few, or only follows from theirs."""
    people, out_of = estimate.people or 0, estimate.out_of
    if not out_of:
        return None
    counted = estimate.value * (out_of if unit is Unit.SHARE else 1)
    if unit is not Unit.PEOPLE and not any(
        math.isclose(counted, n) for n in (people, out_of - people)
    ):
        return "related"
    if is_few(round(counted)):
        return None
    return "rest" if round(counted) and is_few(out_of - round(counted)) else "related"


def _reference_tells(estimate: Estimate, unit: Unit, population: int) -> bool:
    """The reference of a count or a rate may be one too, among real people."""
    reference = estimate.reference
    if reference is None or estimate.people is None:
        return False
    if unit is Unit.PEOPLE:
        return is_few(round(reference))
    rarer = min(reference, 1 - reference)
    if unit is not Unit.SHARE or rarer <= 0:
        return False
    # A share that a model expects is no fraction, and counts no one.
    is_fraction = any(math.isclose(k / rarer, round(k / rarer)) for k in range(1, FEWEST))
    return is_fraction and rarer * min(population, estimate.out_of or population) < FEWEST - 0.5


def _add_up(parts: list[Estimate], population: int) -> bool:
    """Whether they are shares of one total, or counts within groups that do not overlap."""
    totals = [part.out_of for part in parts if part.out_of and part.people is not None]
    if len(totals) < 2:
        return False
    return sum(totals) <= population or {sum(part.people or 0 for part in parts)} == set(totals)

"""Disclosed numbers and users' names as text, the same in every output."""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import date

from gatekeeper.exhibits import Side
from gatekeeper.model.measurement import Unit
from gatekeeper.model.verdict import Outcome
from gatekeeper.report.charts import Profile, Summary
from gatekeeper.report.disclosed import ShownMeasurement
from gatekeeper.report.figure import Count, Figure
from gatekeeper.report.rounding import rounded

# What templates may use.
__all__ = [
    "OUTCOMES",
    "amount",
    "count",
    "counted",
    "day",
    "decimal",
    "interval",
    "listed",
    "parts",
    "plain",
    "printable",
    "profile_lines",
    "reference",
    "shortened",
    "small",
    "statement",
    "value",
]

OUTCOMES = {
    Outcome.FAIL: "Fail",
    Outcome.INCONCLUSIVE: "Inconclusive",
    Outcome.WAIVED: "Waived",
    Outcome.WARN: "Warning",
    Outcome.PASS: "Pass",
    Outcome.NOT_APPLICABLE: "Not tested",
}
BREACHES = {
    Outcome.FAIL: "failing",
    Outcome.INCONCLUSIVE: "a sure result",
    Outcome.WARN: "a warning",
}
# Joiners are part of the spelling in Persian and in Indic scripts.
_JOINERS = "\u200c\u200d"


def printable(text: str) -> str:
    """Without line ends, escape codes or marks that reorder text: a name may hold any of them."""
    if text.isprintable():
        return text
    return "".join(" " if c.isspace() else "\ufffd" if _is_control(c) else c for c in text)


def _is_control(character: str) -> bool:
    return unicodedata.category(character).startswith("C") and character not in _JOINERS


def shortened(text: str, length: int) -> str:
    """Cut in the middle, since names that share a start often differ at the end."""
    if len(text) <= length:
        return text
    tail = length // 3
    return f"{text[: length - tail - 1]}…{text[-tail:]}"


def listed(names: Sequence[str], most: int = 5, longest: int = 60) -> str:
    shown = [shortened(name, longest) for name in names]
    if len(shown) > most + 1:
        shown[most:] = [f"{len(shown) - most} more"]
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def count(number: Count) -> str:
    return f"{number:,}" if isinstance(number, int) else "1–9"


def day(when: date) -> str:
    return f"{when.day} {when:%B %Y}"


def small(number: float) -> str:
    """A p-value, or another figure that is near 0."""
    if 0 <= number < 0.001:
        return "<0.001"
    return decimal(number, 3 if abs(number) < 0.1 else 2 if abs(number) < 10 else 0)


def plain(number: float) -> str:
    """A number that is round already."""
    return f"{number + 0.0:,.14g}".replace("-", "−")


def decimal(number: float, places: int) -> str:
    return f"{round(number, places) + 0.0:,.{max(places, 0)}f}".replace("-", "−")


def amount(number: float, unit: Unit = Unit.NUMBER) -> str:
    if unit is Unit.P_VALUE:
        return small(number)
    if unit is Unit.SHARE:
        return f"{_percentage(100 * number)}%"
    if unit is Unit.POINTS:
        return f"{_percentage(100 * number)} points"
    if number == round(number) and (unit is not Unit.NUMBER or number == 0):
        return decimal(number, 0)
    if unit is not Unit.NUMBER:
        return decimal(number, 1 if 0.05 < number < 9.5 else 0)
    if 0 < number < 0.001:
        return small(number)
    return decimal(number, min(3, max(0, 2 - math.floor(math.log10(abs(number))))))


def _percentage(percent: float) -> str:
    """Some is never rounded to none, nor nearly all to all."""
    if 0 < percent < 0.1:
        return plain(rounded(percent, 1)) if percent >= 1e-4 else "<0.0001"
    return ">99.9" if 99.9 < percent < 100 else decimal(percent, 0 if percent in (0, 100) else 1)


def value(figure: Figure, unit: Unit) -> str:
    if figure.value is not None:
        if unit is Unit.PEOPLE:
            return f"{amount(figure.value, unit)} people" if figure.value else "no one"
        return amount(figure.value, unit)
    if not figure.suppressed:
        return "–"
    return {None: "1–9 people", "rest": "all but 1–9", "related": "withheld"}[figure.because]


def interval(figure: Figure, unit: Unit) -> str:
    if figure.low is None or figure.high is None or figure.low == figure.high:
        return ""
    return f"{amount(figure.low, unit).removesuffix(' points')} to {amount(figure.high, unit)}"


def reference(figure: Figure, unit: Unit) -> str:
    if figure.reference is not None:
        return amount(figure.reference, unit)
    if not figure.reference_suppressed:
        return ""
    return "under 10" if unit is Unit.PEOPLE else "withheld"


def statement(figure: Figure, unit: Unit, place: str = "") -> str:
    """Such as "0.036 for age, where real data scores 0.031"."""
    text = value(figure, unit) + (f" for {shortened(place, 60)}" if place else "")
    if unit is Unit.P_VALUE and figure.value is not None:
        return f"p-value {text}"
    if figure.reference is None and unit is not Unit.PEOPLE:
        return text
    origin = "chance gives" if unit is Unit.PEOPLE else "real data scores"
    return f"{text}, where {origin} {usual}" if (usual := reference(figure, unit)) else text


def parts(measurement: ShownMeasurement, unit: Unit) -> str:
    """Where a value was measured: the worst few parts, or else each table."""
    tables = {name: table for name, table in measurement.tables.items() if not table.unavailable}
    figures: Mapping[str, Figure] = measurement.by or tables
    where = f" in {measurement.table}" if measurement.by and measurement.table else ""
    if len(figures) < 2:
        return "".join(f"For {shortened(name, 40)}{where}." for name in figures)
    each = {
        name: f"{shortened(name, 40)} ({value(figure, unit)})" for name, figure in figures.items()
    }
    if len(each) <= 3:
        return f"For {listed([*each.values()])}{where}."
    shown = [text for name, text in each.items() if not figures[name].suppressed][:3]
    worst = "Worst that can be shown," if measurement.suppressed else "Worst"
    return f"{worst} of {len(each):,}{where}: {', '.join(shown)}." if shown else ""


def profile_lines(profile: Profile, rows: Mapping[Side, int]) -> list[tuple[str, ...]]:
    """A column's lines in Table 1: what is given, and then each side's figure."""
    lines = []
    if profile.summaries:
        lines.append(("mean (SD)", *(_summary(profile.summaries.get(side)) for side in rows)))
    for level in profile.levels:
        lines.append((level.label, *(_rows(level.rows[side], rows[side]) for side in rows)))
    return lines or [("too few people to show", *("–" for _ in rows))]


def _summary(summary: Summary | None) -> str:
    return f"{summary.mean} ({summary.sd})" if summary else "withheld"


def _rows(rows: Count, total: int) -> str:
    if not isinstance(rows, int) or not rows:
        return count(rows)
    return f"{rows:,} ({amount(rows / total, Unit.SHARE)})"

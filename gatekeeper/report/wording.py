"""Disclosed numbers and users' names as text, the same in every output."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import date

from gatekeeper.exhibits import Side
from gatekeeper.model.guarantee import exactly
from gatekeeper.model.measurement import Unit
from gatekeeper.model.record import AnalysisRecord
from gatekeeper.model.verdict import Outcome
from gatekeeper.report.charts import Profile, Summary
from gatekeeper.report.disclosed import Definition, Rows, ShownMeasurement
from gatekeeper.report.figure import Count, Figure, rounded

# What templates may use.
__all__ = [
    "OUTCOMES",
    "amount",
    "answer",
    "beside_reference",
    "count",
    "counted",
    "day",
    "decimal",
    "estimate",
    "exactly",
    "interval",
    "listed",
    "named",
    "parts",
    "plain",
    "printable",
    "profile_lines",
    "quoted",
    "reference",
    "shortened",
    "sizes",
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


def quoted(text: str) -> str:
    """For a page, where a terminal's `backticks` would look like a misprint."""
    return re.sub("`([^`]+)`", r"“\1”", text)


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
    if unit is Unit.PARAMETER:
        return exactly(number)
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
    is_nowhere = not place or (unit is Unit.PEOPLE and figure.value == 0)
    text = value(figure, unit) + ("" if is_nowhere else f" for {shortened(place, 60)}")
    if unit is Unit.P_VALUE and figure.value is not None:
        return f"p-value {text}"
    if figure.reference is None and unit is not Unit.PEOPLE:
        return text
    origin = "chance gives" if unit is Unit.PEOPLE else "real data scores"
    return f"{text}, where {origin} {usual}" if (usual := reference(figure, unit)) else text


def estimate(figure: Figure) -> str:
    """Such as "1.66 (1.23 to 2.25)", with the digits that the interval's width calls for."""
    if figure.value is None or figure.low is None or not figure.high or figure.high <= figure.low:
        return value(figure, Unit.NUMBER)
    places = 1 - math.floor(math.log10(figure.high - figure.low))
    low, middle, high = (
        decimal(end, places) if abs(end) < 1e6 else f"{end:.1e}" for end in figure.ends
    )
    return f"{middle} ({low} to {high})"


def beside_reference(figure: Figure, unit: Unit) -> str:
    usual = reference(figure, unit)
    return value(figure, unit).removesuffix(".00") + (f" [{usual}]" if usual else "")


def named(definition: Definition) -> str:
    """The plain name, and the standard one."""
    return with_unit(definition.title, definition.term)


def with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def sizes(rows: Rows) -> str:
    holdout = f" and a holdout of {count(rows.holdout)}" if rows.holdout else ""
    return f"{count(rows.synthetic)} rows, judged against {count(rows.real)} real ones{holdout}."


def answer(analysis: AnalysisRecord) -> str:
    if analysis.differing:
        return f"The release gives another answer for {listed(analysis.differing, 4, 40)}."
    return {
        Outcome.PASS: "No answer differs both beyond chance and by enough to matter.",
        Outcome.NOT_APPLICABLE: "The policy has no rule on it.",
    }.get(analysis.outcome, "It could not be judged.")


def parts(measurement: ShownMeasurement, unit: Unit, better: str | float = "lower") -> str:
    """Where a value was measured: the worst few parts, or else each table."""
    tables = {name: table for name, table in measurement.tables.items() if not table.unavailable}
    figures: Mapping[str, Figure] = measurement.by or tables
    where = f" in {measurement.table}" if measurement.by and measurement.table else ""
    if len(figures) < 2:
        return "".join(f"For {shortened(name, 40)}{where}." for name in figures)
    values = {name: value(figure, unit) for name, figure in figures.items()}
    if len(set(values.values())) == 1:
        return f"It is the same for each of the {len(values):,} compared{where}."
    prefix = "p = " if unit is Unit.P_VALUE else ""
    each = {
        name: f"{shortened(name, 40)} ({prefix}{text})".replace("= <", "< ")
        for name, text in values.items()
    }
    if len(each) <= 3:
        return f"For {listed([*each.values()])}{where}."
    shown = [text for name, text in each.items() if not figures[name].suppressed][:3]
    end = {"lower": "highest", "higher": "lowest"}.get(str(better), "furthest from the ideal")
    hidden = " that can be shown" if measurement.suppressed else ""
    return (
        f"Of {len(each):,} compared{where}, the {end}{hidden}: {', '.join(shown)}." if shown else ""
    )


def profile_lines(profile: Profile, rows: Mapping[Side, int]) -> list[tuple[str, ...]]:
    """A column's lines in Table 1: what is given, and then each side's figure."""
    lines = []
    if profile.summaries:
        label = "mean (SD)" + (f", {profile.unit}" if profile.unit else "")
        lines.append((label, *(_summary(profile.summaries.get(side)) for side in rows)))
    if profile.bins and profile.bins.heap:
        shares = (f"{profile.bins.heap_shares[side]:.0%}" for side in rows)
        lines.append((f"exactly {profile.bins.heap}", *shares))
    for level in profile.levels:
        lines.append((level.label, *(_rows(level.rows[side], rows[side]) for side in rows)))
    return lines or [("too few people to show", *("–" for _ in rows))]


def _summary(summary: Summary | None) -> str:
    return f"{summary.mean} ({summary.sd})" if summary else "withheld"


def _rows(rows: Count, total: int) -> str:
    if not isinstance(rows, int) or not rows:
        return count(rows)
    return f"{rows:,} ({amount(rows / total, Unit.SHARE)})"

"""A Markdown summary, for a pipeline's job page or a merge request."""

import re
from collections.abc import Iterator, Sequence

from gatekeeper.report import wording
from gatekeeper.report.disclosed import Disclosed, ShownRule
from gatekeeper.report.overview import Overview

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#$!{}]|^[-+=]|(?<=^\d)[.)](?= )")
# Forges make links and mentions of these even when they are escaped; a word joiner stops them.
_LINKING = re.compile(r"@|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def markdown_summary(disclosed: Disclosed) -> str:
    return "\n".join(_lines(disclosed))


def _lines(disclosed: Disclosed) -> Iterator[str]:
    overview, release = Overview(disclosed), disclosed.release
    yield f"## {disclosed.verdict.upper()}: {_text(release.name)}\n"
    yield f"{overview.headline} Policy: {_text(disclosed.policy.name)}.\n"
    yield from (f"SHA-256 of {_text(file.name)}: `{file.sha256}`\n" for file in release.files)
    history = overview.history
    yield from _section(
        "Findings", [f"{overview.title(r)}. {r.finding}" for r in overview.breaches]
    )
    yield from _section("History", [*history.adverse, history.attempts, history.earlier_releases])
    analyses = (f"{a.name}: {a.description}. {wording.answer(a)}" for a in overview.analyses)
    yield from _section("Named analyses", [*analyses])
    yield from _section("Guarantee", [history.guarantee])
    yield from _section("Not tested", overview.untested)
    waivers = [f"{rule.title}: {rule.waiver.reason}" for rule in overview.rules if rule.waiver]
    yield from _section("Waived", waivers)
    yield from _section("Loosened by the policy", disclosed.policy.loosened)
    yield "### Rules\n"
    yield "| Outcome | Group | Rule | Measured | Reference |\n| --- | --- | --- | ---: | ---: |"
    yield from (_row(rule, disclosed) for rule in overview.rules)
    yield "\nInternal: this summary holds statistics of the real data.\n"


def _section(title: str, items: Sequence[str]) -> Iterator[str]:
    if items := [*filter(None, items)]:
        yield f"### {title}\n"
        yield "".join(f"- {_text(item)}\n" for item in items)


def _row(rule: ShownRule, disclosed: Disclosed) -> str:
    numbers = ("", "")
    if rule.figure and rule.measure:
        unit = disclosed.definitions[rule.measure].unit
        numbers = (wording.value(rule.figure, unit), wording.reference(rule.figure, unit))
    cells = (wording.OUTCOMES[rule.outcome], rule.group, f"{rule.title} ({rule.id})", *numbers)
    return f"| {' | '.join(map(_text, cells))} |"


def _text(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", wording.printable(text).strip())
    return _LINKING.sub("\\g<0>\u2060", escaped)

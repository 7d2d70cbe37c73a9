"""What belongs together in a result: a chart and its rules, a term and its measurements."""

from dataclasses import dataclass

from gatekeeper.model.measurement import Unit
from gatekeeper.model.verdict import Outcome
from gatekeeper.report.charts import Forest
from gatekeeper.report.disclosed import Disclosed, Method
from gatekeeper.report.figure import Figure


@dataclass(frozen=True)
class CrossReferences:
    record: Disclosed

    def outcomes_on(self, measure: str, part: str = "", table: str = "") -> list[str]:
        """Of the rules on a measure. A part that did not breach one has passed it."""
        place = " in ".join(filter(None, (part, table)))
        return [
            Outcome.PASS if place and rule.breached and place not in rule.breached else rule.outcome
            for rule in self.record.rules
            if rule.measure == measure
        ]

    def outcomes_for(self, column: str) -> list[str]:
        """Of the rules that a column is at fault for."""
        return [rule.outcome for rule in self.record.rules if column in rule.columns]

    def measures_of_terms(self, chart: Forest) -> dict[str, dict[str, Figure]]:
        """For the plot "NAME: ...", the parts "NAME: term" of its metric's measurements."""
        prefix = f"{chart.title.rpartition(': ')[0]}: "
        methods = (m for m in self.record.methods.values() if chart.about in m.measures)
        found = {
            name: {p.removeprefix(prefix): f for p, f in shown.by.items() if p.startswith(prefix)}
            for method in methods
            for name in method.measures
            if (shown := self.record.measurements.get(name))
            and self.record.definitions[name].unit is not Unit.P_VALUE
        }
        return {name: parts for name, parts in found.items() if parts}

    def standard_names(self, method: Method) -> str:
        """Of what it measured here."""
        shown = self.record.measurements
        made = (name for name in method.measures if name in shown and not shown[name].unavailable)
        definitions = (self.record.definitions[name] for name in made)
        names = "; ".join(dict.fromkeys(each.term or each.title for each in definitions))
        return (
            names[0].upper() + names[1:] if names[:2].isascii() and names[:2].islower() else names
        )

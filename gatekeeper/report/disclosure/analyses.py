"""How each declared analysis came out, in words that hold no statistic."""

from gatekeeper.data.schema import Analysis
from gatekeeper.model.measurement import Unavailable
from gatekeeper.model.record import AnalysisRecord
from gatekeeper.model.result import Result
from gatekeeper.model.verdict import Outcome
from gatekeeper.policy.decide import Reading

MODELS = {
    "linear": "Linear regression",
    "logistic": "Logistic regression",
    "poisson": "Poisson regression",
    "cox": "Cox model",
    "kaplan-meier": "Kaplan–Meier curves",
}


def analysis_records(result: Result) -> tuple[AnalysisRecord, ...]:
    """A waiver lets the release leave, but the recipient still learns that an answer differs."""
    rulings = (r for r in result.decision.rulings if r.rule.measure.startswith("analyses."))
    readings = [reading for ruling in rulings for reading in ruling.readings]
    declared = result.study.source.schema.analyses
    return tuple(_record(name, analysis, readings) for name, analysis in declared.items())


def _record(name: str, analysis: Analysis, readings: list[Reading]) -> AnalysisRecord:
    prefix = f"{name}: "
    own = [reading for reading in readings if (_part(reading) or prefix).startswith(prefix)]
    outcome = min((r.outcome for r in own), key=lambda o: o.rank, default=Outcome.NOT_APPLICABLE)
    differing = (r.part.removeprefix(prefix) for r in own if r.part and r.bound and not r.reason)
    return AnalysisRecord(
        name=name,
        description=_description(analysis),
        outcome=outcome,
        differing=tuple(dict.fromkeys(differing)),
    )


def _part(reading: Reading) -> str | None:
    measurement = reading.measurement
    return measurement.part if isinstance(measurement, Unavailable) else reading.part


def _description(analysis: Analysis) -> str:
    outcome, _, terms = (part.strip() for part in analysis.formula.rpartition("~"))
    subject = f"{analysis.event} over {analysis.time}" if analysis.time else outcome
    word = "by" if analysis.model == "kaplan-meier" else "on"
    return f"{MODELS[analysis.model]} of {subject}" + ("" if terms == "1" else f", {word} {terms}")

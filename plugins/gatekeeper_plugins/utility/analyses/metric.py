"""Whether each declared analysis gives the same answer on the release as on the real data."""

import warnings
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from gatekeeper.exhibits import ForestPlot, Side, SurvivalCurves
from gatekeeper.plugin import (
    DatasetMetric,
    Diagnosis,
    Estimate,
    Finding,
    Floats,
    Group,
    Lack,
    Mask,
    Measure,
    Measurement,
    Study,
    Unavailable,
    UnmeasurableError,
)
from gatekeeper.plugin.links import with_ancestors
from gatekeeper.plugin.schema import DeclaredModel, declared_models
from gatekeeper.stats import Z95
from gatekeeper_plugins.utility.analyses import measures
from gatekeeper_plugins.utility.analyses.causes import diagnose
from gatekeeper_plugins.utility.analyses.design import UnfittableError
from gatekeeper_plugins.utility.coefficients import Fit, overlap

if TYPE_CHECKING:
    from gatekeeper_plugins.utility.analyses.answers import TermEstimates

CLEAR = 4  # standard errors from no effect, beyond which an effect's own size is known


class Analyses(DatasetMetric):
    """Each analysis in the schema is fitted to the complete cases of both tables, with errors
    clustered by person. Each term's two estimates are compared with each other, and with what a
    second real sample as large as the release would give."""

    name = "analyses"
    measures = measures.ALL

    def measure(self, study: Study) -> Iterator[Finding]:
        models = declared_models(study.source)
        if not models:
            raise UnmeasurableError(Lack.SUBJECT, "No analysis is named in the schema.")
        fitted: list[tuple[DeclaredModel, TermEstimates]] = []
        for model in models:
            try:
                answers, exhibits = _fit(model, study)
            except UnfittableError as cause:
                reason = f"The analysis '{model.name}' cannot be fitted: {cause}."
                for measure in measures.ALL:
                    yield Unavailable(measure, Lack.EVIDENCE, reason, part=f"{model.name}: ")
            else:
                fitted += [(model, each) for each in answers]
                yield from exhibits
        if fitted:
            yield from _measurements(fitted, study)


def _fit(model: DeclaredModel, study: Study) -> tuple[list["TermEstimates"], list[Finding]]:
    from gatekeeper_plugins.utility.analyses.answers import answer

    if model.table not in study.release.tables:
        raise UnfittableError(f"the release has no table '{model.table}'")
    tables = (with_ancestors(each, model.table) for each in (study.source, study.release))
    # What statsmodels warns of, such as separation, is found from its errors and said plainly.
    warnings.filterwarnings("ignore", module="statsmodels")
    with np.errstate(all="ignore"):
        answers, curves = answer(model, *tables)
    exhibits: list[Finding] = [_forest_plot(model, each) for each in answers]
    if curves and model.time:
        exhibits.append(
            SurvivalCurves(
                title=f"{model.name}: survival curves",
                how_to_read="Each curve is the share of a group still without the event, and the "
                "synthetic one should follow the real one.",
                group=Group.UTILITY,
                about=measures.CHANGE.name,
                axis=model.time.text.replace("`", ""),
                groups=curves,
            )
        )
    return answers, exhibits


def _measurements(
    fitted: Sequence[tuple[DeclaredModel, "TermEstimates"]], study: Study
) -> Iterator[Measurement]:
    rng = study.rng("analyses")
    p_values = _p_values([answers for _, answers in fitted])
    parts: dict[Measure, dict[str, Estimate]] = {measure: {} for measure in measures.ALL}
    owners: dict[str, tuple[DeclaredModel, str]] = {}
    for (model, answers), p in zip(fitted, p_values, strict=True):
        found = _compared(answers, answers.real, answers.release)
        chance = _compared(answers, answers.real.redrawn(rng), answers.second_sample.redrawn(rng))
        for at, term in enumerate(answers.terms):
            part, people = f"{model.name}: {term}", answers.behind[at]
            owners[part] = model, term
            parts[measures.P_VALUE][part] = Estimate(float(p[at]), out_of=people)
            for measure, values in found.items():
                reference = float(chance[measure][:, at].mean())
                parts[measure][part] = Estimate(
                    float(values[at]), reference=reference, out_of=people
                )
    worst = min(owners, key=lambda part: parts[measures.P_VALUE][part].value)
    diagnosis: Diagnosis = diagnose(*owners[worst], study)
    return (Measurement.of_parts(m, by, diagnosis=diagnosis) for m, by in parts.items())


def _compared(answers: "TermEstimates", real: Fit, other: Fit) -> dict[Measure, Floats]:
    gap = np.abs(other.coefficients - real.coefficients)
    if answers.is_effect:
        size = np.abs(answers.real.coefficients)
        change = gap / np.where(_is_clear(answers), size, np.maximum(size, answers.small))
    else:
        change = -np.expm1(-gap)
    return {
        measures.CHANGE: change,
        measures.STD_DIFFERENCE: gap / real.errors,
        measures.OVERLAP: overlap(real, other),
        measures.CONCLUSION: (_conclusion(real) != _conclusion(other)) * float(answers.is_effect),
    }


def _conclusion(fit: Fit) -> Floats:
    """1 or -1 for an effect whose interval leaves out zero, and else 0."""
    return np.sign(fit.coefficients) * (np.abs(fit.coefficients) > Z95 * fit.errors)


def _is_clear(answers: "TermEstimates") -> Mask:
    return (np.abs(answers.real.coefficients) >= CLEAR * answers.real.errors) & answers.is_effect


def _p_values(every: Sequence["TermEstimates"]) -> Iterator[Floats]:
    """Bonferroni's correction over all terms, with half of the error rate kept for the commonest
    fault: a clear effect that has shrunk."""
    from scipy.special import ndtr

    terms, clear = sum(len(a.terms) for a in every), sum(_is_clear(a).sum() for a in every)
    for each in every:
        real, release = each.real, each.release
        growth = (release.coefficients - real.coefficients) / np.hypot(real.errors, release.errors)
        shrunk = np.where(_is_clear(each), clear * ndtr(growth * np.sign(real.coefficients)), 1)
        either = terms * 2 * ndtr(-np.abs(growth))
        yield np.minimum(1, 2 * np.minimum(shrunk, either) if clear else either)


def _forest_plot(model: DeclaredModel, answers: "TermEstimates") -> ForestPlot:
    is_ratio = model.kind != "linear"

    def shown(fit: Fit, at: int) -> Estimate:
        ends = fit.coefficients[at] + np.array([0, -Z95, Z95]) * fit.errors[at]
        ends = np.exp(ends.clip(-50, 50 if answers.is_effect else 0)) if is_ratio else ends
        value, low, high = ends.tolist()
        return Estimate(value, low, high, out_of=answers.behind[at])

    return ForestPlot(
        title=f"{model.name}: {answers.axis.lower()}s",
        how_to_read="Each mark is an estimate with its 95% interval, and the synthetic one should "
        "lie close to the real one.",
        group=Group.UTILITY,
        about=measures.CHANGE.name,
        axis=answers.axis,
        is_ratio=is_ratio and answers.is_effect,
        terms={
            term: {Side.REAL: shown(answers.real, at), Side.SYNTHETIC: shown(answers.release, at)}
            for at, term in enumerate(answers.terms)
        },
    )

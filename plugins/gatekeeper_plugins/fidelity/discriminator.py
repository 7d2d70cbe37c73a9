"""Whether a model can tell the release from real records."""

import math
from collections.abc import Iterator

from pydantic import Field

from gatekeeper.exhibits import Bars, Side
from gatekeeper.plugin import (
    Diagnosis,
    Estimate,
    Finding,
    Group,
    Measure,
    Measurement,
    TableMetric,
    TableStudy,
    Unit,
)
from gatekeeper_plugins.fidelity.columns import FEWEST_PEOPLE, require_evidence
from gatekeeper_plugins.statistics.discrimination import Discrimination, discriminate
from gatekeeper_plugins.statistics.long_histories import capped

ADVICE = "Model the named columns together with those they depend on, and keep their rounding."

AUC = Measure(
    "discriminator.auc",
    "Telling synthetic from real",
    "How often a model picks the synthetic row from a pair with a real one: 0.5 is guessing, 1 is "
    "always, and far below 0.5 means copies.",
    Group.FIDELITY,
    0.5,
    breach="A model can tell that the release is not a fresh sample of real records.",
    advice=ADVICE,
    upheld="A model could hardly tell the release from real records.",
    term="discriminator AUC",
)
PMSE = Measure(
    "discriminator.pmse",
    "Standardised pMSE",
    "How sure that model is of its answers, as a multiple of how sure it gets by chance.",
    Group.FIDELITY,
    "lower",
    range=(0.0, math.inf),
    breach="A model is sure which rows are synthetic.",
    advice=ADVICE,
    term="propensity mean squared error",
)


class Discriminator(TableMetric):
    """Boosted trees learn to tell real rows from synthetic ones, and are scored on people whom
    they did not see. Identifiers and free text are left out. The propensity mean squared error
    (pMSE) is divided by that of the same model with the two tables shuffled together.
    """

    name = "discriminator"
    measures = (AUC, PMSE)
    costly = True

    rows: int = Field(10_000, ge=100)  # of each table, at most
    folds: int = Field(5, ge=2, le=FEWEST_PEOPLE)
    trees: int = Field(60, ge=1)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        require_evidence(study)
        real, release = (capped(study.real, t, study.seed) for t in (study.real, study.release))
        found = discriminate(real, release, study.rng(self.name), **self.model_dump())
        note = f"The {self.folds} folds’ scores have a standard deviation of {found.spread:.3f}."
        if found.sampled:
            note += (
                f" A random sample of people was used: up to about {self.rows:,} rows of each "
                "table, and no more of the release than of the source."
            )
        yield Measurement(AUC, found.auc, note=note, diagnosis=_diagnosis(found))
        yield Measurement(PMSE, found.pmse, diagnosis=_diagnosis(found))
        if found.giveaways and (found.auc.low or 0.0) > 0.5:
            yield _giveaways(found)


def _diagnosis(found: Discrimination) -> Diagnosis:
    if found.auc.value < 0.5:
        return Diagnosis(
            "The model does worse than guessing, as it does when synthetic rows are real rows’ "
            "twins.",
            advice="Draw new records from a model of the data. Do not copy or perturb real ones.",
        )
    return Diagnosis("", found.culprits, ADVICE)


def _giveaways(found: Discrimination) -> Bars:
    top = list(found.giveaways.items())[:10]
    return Bars(
        title="The columns that give the release away",
        how_to_read="The longer the bar, the more that column, alone or with others, helped the "
        "model to spot synthetic rows.",
        group=Group.FIDELITY,
        about=AUC.name,
        axis="Share of the model’s success",
        unit=Unit.SHARE,
        bars={name: {Side.SYNTHETIC: Estimate(share)} for name, share in top},
    )

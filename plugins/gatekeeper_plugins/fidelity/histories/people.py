"""Whether a model can tell a synthetic person, with their whole history, from a real one."""

from collections.abc import Iterator

from gatekeeper.plugin import (
    Dataset,
    DatasetMetric,
    Diagnosis,
    Finding,
    Group,
    Measure,
    Measurement,
    Study,
    Table,
)
from gatekeeper_plugins.fidelity.histories.comparing import comparable_shapes
from gatekeeper_plugins.fidelity.histories.summaries import beside, summaries
from gatekeeper_plugins.longitudinal.families import by_person, people
from gatekeeper_plugins.statistics.discrimination import discriminate

AUC = Measure(
    "people.auc",
    "Telling synthetic people from real",
    "How often a model that sees whole histories picks the synthetic person from a pair with a "
    "real one: 0.5 is guessing, and 1 is always.",
    Group.FIDELITY,
    0.5,
    breach="A model can tell synthetic people from real ones by their histories.",
    advice="Model the named columns as sequences, given the person and their earlier events.",
    term="person-level discriminator AUC",
)


class WholePeople(DatasetMetric):
    """Each person becomes one row: their own columns, and for each table the number and timing of
    their events and each column's level and change. Boosted trees learn to tell real people from
    synthetic ones, and are scored on people whom they did not see.
    """

    name = "whole-people"
    measures = (AUC,)
    costly = True

    def measure(self, study: Study) -> Iterator[Finding]:
        (real, sources), (release, _) = (_whole(study, s) for s in (study.real, study.release))
        found = discriminate(real, release, study.rng(self.name))
        columns = tuple(dict.fromkeys(sources[name] for name in found.culprits))
        yield Measurement(
            AUC,
            found.auc,
            note="A random sample of people was used." if found.sampled else "",
            diagnosis=Diagnosis("", columns, AUC.advice),
        )


def _whole(study: Study, dataset: Dataset) -> tuple[Table, dict[str, str]]:
    families = [by_person(study.real, dataset, shape) for shape in comparable_shapes(study)]
    found = [s for family in families for s in summaries(study.real, dataset, family)]
    return beside(people(study.real, dataset), found)

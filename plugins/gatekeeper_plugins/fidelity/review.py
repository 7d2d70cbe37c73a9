"""Whether people who know the field can tell the release from real records."""

from collections.abc import Iterator

from gatekeeper.plugin import (
    DatasetMetric,
    Estimate,
    Finding,
    Group,
    Lack,
    Measure,
    Measurement,
    Study,
    UnmeasurableError,
)
from gatekeeper.stats import kappa

KAPPA = Measure(
    name="review.kappa",
    title="Blinded review",
    term="Cohen’s κ",
    meaning="How well a reader told real records from synthetic ones: 0 is guessing, 1 is always.",
    group=Group.FIDELITY,
    better=0.0,
    range=(-1.0, 1.0),
    impersonal=True,
    breach="A reader could tell the synthetic records from the real ones.",
    advice="Ask the readers what gave the records away.",
)


class Review(DatasetMetric):
    """Cohen's κ between each blinded reader's answers and the truth, on a balanced sample of real
    and synthetic records."""

    name = "review"
    measures = (KAPPA,)

    required: bool = True
    readers: int = 1  # the fewest that count as a review

    def measure(self, study: Study) -> Iterator[Finding]:
        reviews = study.evidence.reviews
        if not reviews and not self.required:
            raise UnmeasurableError(Lack.SUBJECT, "No blinded review was given.")
        if len(reviews) < max(1, self.readers):
            reason = f"The policy asks for a blinded review by {self.readers} or more readers."
            raise UnmeasurableError(Lack.EVIDENCE, f"{reason} Give it with --review.")
        scores = {r.reader: Estimate(*kappa(r.truths, r.guesses), reference=0.0) for r in reviews}
        yield Measurement.of_parts(KAPPA, scores)

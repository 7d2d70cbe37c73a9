"""What the ledger knows of differential privacy, as measures that a policy can bound."""

import math
from collections.abc import Iterator
from functools import partial

from gatekeeper.plugin import (
    DatasetMetric,
    Estimate,
    Finding,
    Group,
    Lack,
    Measure,
    Measurement,
    Study,
    Unavailable,
    Unit,
    UnmeasurableError,
)

_measure = partial(Measure, group=Group.PRIVACY, better="lower", impersonal=True)

HELD = _measure(
    "guarantee.held",
    "Made with a guarantee",
    "1 if the ledger shows that these very bytes were made with differential privacy, else 0.",
    better="higher",
    unit=Unit.COUNT,
    breach="Nothing shows that this file was made with differential privacy.",
    advice="Make it here with `--method aim`, and check the file as it was written.",
    term="differential privacy",
)
EPSILON = _measure(
    "guarantee.epsilon",
    "Privacy loss of this release",
    "The most that one person's presence can change the odds of any output, as a logarithm.",
    range=(0, math.inf),
    unit=Unit.PARAMETER,
    breach="The release was made with a larger ε than the policy allows.",
    advice="Make it again with a lower `--epsilon`.",
    term="ε",
)
TOTAL_EPSILON = _measure(
    "guarantee.total_epsilon",
    "Spent on private runs so far",
    "The sum of ε over every private run on these people, released or not.",
    range=(0, math.inf),
    unit=Unit.PARAMETER,
    breach="More ε has been spent on these people than the policy allows.",
    term="cumulative ε",
)
TOTAL_DELTA = _measure(
    "guarantee.total_delta",
    "Allowance for failure so far",
    "The sum of δ over every private run on these people, released or not.",
    range=(0, math.inf),
    unit=Unit.PARAMETER,
    breach="More δ has been spent on these people than the policy allows.",
    term="cumulative δ",
)


class Guarantees(DatasetMetric):
    """Reads from the ledger whether this file was made here with differential privacy, and what
    all such runs on the same people have spent. No one's claim counts."""

    name = "guarantee"
    measures = (HELD, EPSILON, TOTAL_EPSILON, TOTAL_DELTA)

    def measure(self, study: Study) -> Iterator[Finding]:
        guarantee, spent = study.evidence.guarantee, study.evidence.privacy_spent
        yield Measurement(HELD, Estimate(float(guarantee is not None)))
        if guarantee is None:
            yield Unavailable(EPSILON, Lack.EVIDENCE, HELD.breach)
        else:
            yield Measurement(EPSILON, Estimate(guarantee.epsilon))
        if spent is None:  # a total of 0 would read as perfect privacy
            raise UnmeasurableError(
                Lack.SUBJECT, "The ledger shows no private run on these people."
            )
        yield Measurement(TOTAL_EPSILON, Estimate(spent.epsilon))
        yield Measurement(TOTAL_DELTA, Estimate(spent.delta))

"""The kinds of leak that the membership attack looks for, and one attack's scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from gatekeeper.plugin import Diagnosis, Floats, Ints, Mask
from gatekeeper_plugins.privacy.copies.diagnosis import carriers

_SMOOTH = "Draw amounts from a smooth curve that rests on many people, and pool rare labels."


class Channel(Enum):
    """What the diagnosis says of each kind of leak, and its advice."""

    ROWS = (
        "Its rows lie near real people’s, as when a model blurs or averages the rows it learnt.",
        "Make the synthesizer fit less closely: larger leaves, fewer epochs, or more noise.",
    )
    REPLAYED = "It hands out real people’s rare values, in new rows.", _SMOOTH
    WITHHELD = "It avoids real people’s rare values, and the holes point at them.", _SMOOTH
    INTERPOLATED = (
        "Its amounts bunch around real people’s, as when a quantile transformer interpolates.",
        _SMOOTH,
    )
    MARGINALS = (
        "It repeats the source’s counts for small combinations of values.",
        "Condition each column on fewer others, or add noise to the counts.",
    )

    def diagnosis(self, columns: Mapping[str, float]) -> Diagnosis:
        summary, advice = self.value
        return Diagnosis(summary, carriers(columns), advice)


@dataclass(repr=False)
class Attack:
    """A score for each row of the pool, which never depends on who is a member.

    One without a channel only helps the classifier to weigh the others.
    """

    scores: Floats
    channel: Channel | None = None
    columns: dict[str, float] = field(default_factory=dict)  # each one's part in the members' lead

    def add(self, scores: Floats, names: list[str], is_member: Mask) -> None:
        self.scores += scores
        if self.channel:
            lead = float(scores @ is_member / is_member.sum() - scores.mean())
            self.columns |= {name: self.columns.get(name, 0) + lead for name in names}


def log_ratio(seen: Floats | Ints, expected: Floats | Ints | float) -> Floats:
    """Of two counts, either of which may be zero."""
    return np.asarray(np.log((seen + 0.3) / (expected + 0.3)))

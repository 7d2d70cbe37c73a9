"""Whether faulty rows are commoner in the release than in the source."""

import numpy as np
from scipy.special import betainc

from gatekeeper.plugin import Estimate, Ints, Mask
from gatekeeper.stats import wilson

Faults = tuple[Ints, Mask]  # whose each row is, and whether it is faulty


def fault_share(real: Faults, release: Faults) -> Estimate:
    """A conditional binomial test. One slip spoils many of a person's rows, so the counts are
    divided by the design effect of that clustering (Kish 1965)."""
    ours, theirs = (np.bincount(person[faulty]) for person, faulty in (real, release))
    known, found = int(ours.sum()), int(theirs.sum())
    real_rows, rows = (max(len(person), 1) for person, _ in (real, release))
    p_value, effect = 1.0, 1.0
    if found:
        effect = float(np.square(ours).sum() + np.square(theirs).sum()) / (known + found)
        p_value = float(betainc(found / effect, known / effect + 1, rows / (rows + real_rows)))
    low, high = wilson(found / effect, rows / effect)
    people, out_of = np.count_nonzero(ours), np.count_nonzero(np.bincount(real[0]))
    return Estimate(found / rows, low, high, known / real_rows, p_value, int(people), int(out_of))

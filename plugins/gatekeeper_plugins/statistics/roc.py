"""The area under the ROC curve, and each row's part in its error (DeLong et al. 1988)."""

import numpy as np

from gatekeeper.plugin import Floats, Ints, Mask


def auc_with_influence(truth: Mask, score: Floats) -> tuple[float, Floats]:
    """Ties count half. Both classes must be present."""
    outranks = _share_below(score[truth], score[~truth])
    is_outranked = 1 - _share_below(score[~truth], score[truth])
    auc = float(outranks.mean())
    influence = np.empty(len(truth))
    influence[truth] = (outranks - auc) / len(outranks)
    influence[~truth] = (is_outranked - auc) / len(is_outranked)
    return auc, influence


def standard_error(influence: Floats, person: Ints) -> float:
    """One person's rows err together."""
    who = np.unique(person, return_inverse=True)[1]
    return float(np.sqrt(np.square(np.bincount(who, influence)).sum()))


def _share_below(scores: Floats, others: Floats) -> Floats:
    others = np.sort(others)
    below = others.searchsorted(scores, "left") + others.searchsorted(scores, "right")
    return np.asarray(below / (2 * len(others)))

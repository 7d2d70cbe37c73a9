"""A lower bound on ε from one run (Steinke, Nasr and Jagielski 2023).

Each canary went in or stayed out by a fair coin. Under ε-differential privacy, no guesser is right
more often than a coin that lands well with probability e^ε / (1 + e^ε).
"""

import numpy as np
from scipy.special import betaincinv, logit

from gatekeeper.data.table import Floats, Mask

ERROR_RATE = 0.05
# Shares of the canaries to call "in" from the top and "out" from the bottom. Few bold guesses
# find a leak of outliers, and many find a broad one.
_GUESSES = ((0.05, 0.0), (0.15, 0.0), (0.25, 0.25), (0.42, 0.42))


def epsilon_bound(scores: Floats, planted: Mask, error_rate: float = ERROR_RATE) -> float:
    """A higher score says "in". Neither the scores' order nor their making may use `planted`."""
    ranked = planted[np.argsort(-scores, kind="stable")]
    bounds = [0.0]
    for top, bottom in _GUESSES:
        called_in, called_out = round(top * len(ranked)), round(bottom * len(ranked))
        right = ranked[:called_in].sum() + (~ranked[len(ranked) - called_out :]).sum()
        wrong = called_in + called_out - right
        if right:
            # Clopper and Pearson's lower limit on the chance of a right guess.
            bounds.append(logit(betaincinv(right, wrong + 1, error_rate / len(_GUESSES))))
    return float(max(bounds))


def largest_bound(planted: Mask, error_rate: float) -> float:
    """What guessing every canary rightly would show."""
    return epsilon_bound(planted.astype(float), planted, error_rate)

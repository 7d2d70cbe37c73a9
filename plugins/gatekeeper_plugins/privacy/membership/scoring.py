"""How well scores tell members from people whom the synthesizer never saw."""

import math

import numpy as np
from scipy.special import bdtrc

from gatekeeper.data.table import Floats, Mask
from gatekeeper.model.measurement import Estimate
from gatekeeper.stats.intervals import Z95, wilson
from gatekeeper_plugins.privacy.exceedance import TOLERANCE
from gatekeeper_plugins.statistics.roc import auc_with_influence

FALSE_POSITIVES = 0.01
FEWEST_OUTSIDERS = 300


def crowding(member: Mask, score: Floats) -> float:
    """The p-value of members crowding the top 8, 16, 32... scores, beyond the tolerated odds.

    There is one score for each person. Break ties at random first, as `strongest` does.
    """
    members = np.cumsum(member[np.argsort(-score)])
    tops = 2 ** np.arange(3, max(4, len(member).bit_length() - 1))
    odds = TOLERANCE * member.sum() / (~member).sum()
    return min(1.0, float(bdtrc(members[tops - 1] - 1, tops, odds / (1 + odds)).min()) * len(tops))


def strongest(member: Mask, attacks: Floats, rng: np.random.Generator) -> tuple[Floats, list[int]]:
    """Score each half of the people by the attack that did best on the other half.

    `attacks` is people by attacks. A linear classifier on all of them competes too, under the next
    number. Gives each person's percentile, without ties, and the two attacks chosen.
    """
    shuffled = rng.permutation(len(member))
    dealt = shuffled[np.argsort(member[shuffled], kind="stable")]
    halves = rng.permutation(dealt[::2]), rng.permutation(dealt[1::2])
    percentile, chosen = np.empty(len(member)), []
    for choosing, scored in (halves, halves[::-1]):
        direction = _discriminant(member[choosing], attacks[choosing])
        candidates = np.column_stack([attacks, attacks @ direction])
        chosen.append(int(_merits(member[choosing], candidates[choosing]).argmax()))
        order = np.argsort(candidates[scored, chosen[-1]], kind="stable")
        percentile[scored[order]] = (np.arange(len(scored)) + rng.random()) / len(scored)
    return percentile, chosen


def _discriminant(member: Mask, attacks: Floats) -> Floats:
    centred = attacks - attacks.mean(axis=0)
    return np.asarray(np.linalg.lstsq(centred, member - member.mean(), rcond=1e-6)[0], float)


def _merits(member: Mask, candidates: Floats) -> Floats:
    """The members' total log rank, which rewards the very top without resting on a few people."""
    ranked = member[np.argsort(-candidates, axis=0, kind="stable")]
    return np.asarray(-np.log(np.arange(1, len(member) + 1)) @ ranked)


def members_found(member: Mask, score: Floats) -> Estimate:
    """The share of members who outscore all but 1% of outsiders."""
    members, outsiders = np.sort(score[member]), np.sort(score[~member])[::-1]

    def above(false_positives: float) -> int:
        threshold = outsiders[max(0, round(false_positives * len(outsiders)) - 1)]
        return len(members) - int(members.searchsorted(threshold, "right"))

    found = above(FALSE_POSITIVES)
    share = found / len(members)
    # The threshold is uncertain, and so is the share of members above any one threshold.
    moved = [above(r) / len(members) for r in wilson(len(outsiders) / 100, len(outsiders))]
    ends = zip(moved, wilson(found, len(members)), strict=True)
    down, up = (math.hypot(first - share, second - share) for first, second in ends)
    low, high = max(0.0, share - down), min(1.0, share + up)
    return Estimate(share, low, high, FALSE_POSITIVES, crowding(member, score), found, len(members))


def membership_auc(member: Mask, score: Floats) -> Estimate:
    auc, influence = auc_with_influence(member, score)
    margin = Z95 * float(np.linalg.norm(influence))
    by_chance = math.sqrt((len(member) + 1) / (12 * int(member.sum()) * int((~member).sum())))
    p_value = math.erfc((auc - 0.5) / by_chance / math.sqrt(2)) / 2
    return Estimate(auc, max(0.0, auc - margin), min(1.0, auc + margin), 0.5, p_value)

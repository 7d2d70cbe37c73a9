"""How well scores tell members from people whom the synthesizer never saw."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc, expit, ndtri

from gatekeeper.plugin import Estimate, Floats, Mask
from gatekeeper.stats import Z95, wilson
from gatekeeper_plugins.privacy.constants import TOLERANCE
from gatekeeper_plugins.statistics.roc import auc_with_influence

FALSE_POSITIVES = 0.01
FEWEST_OUTSIDERS = 300

_FOLDS = 5
_MOST_TAUGHT = 8000  # of each side: enough to fit the weights. Everyone is scored.
_OUTSIDER_WEIGHT = 10  # so that the fit is best where false positives are rare
_RIDGE = 30.0
_NEWTON_STEPS = 4


def crowding(member: Mask, score: Floats) -> float:
    """The p-value of members crowding the top 8, 16, 32... scores, beyond the tolerated odds.

    There is one score for each person. Break ties at random first, as `strongest` does.
    """
    members = np.cumsum(member[np.argsort(-score)])
    tops = 2 ** np.arange(3, max(4, len(member).bit_length() - 1))
    odds = TOLERANCE * member.sum() / (~member).sum()
    return min(1.0, float(bdtrc(members[tops - 1] - 1, tops, odds / (1 + odds)).min()) * len(tops))


def strongest(member: Mask, attacks: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Score each fifth of the people by the attack that does best on the other four.

    `attacks` is people by attacks. A logistic regression on all of them competes too. Gives each
    person's percentile in their fold, without ties, and how well each attack does alone.
    """
    shuffled = rng.permutation(len(member))
    fold = np.empty(len(member), int)
    fold[np.argsort(member[shuffled], kind="stable")] = np.arange(len(member)) % _FOLDS
    terms, percentile, count = _terms(attacks), np.empty(len(member)), attacks.shape[1]
    alone = np.zeros(count)
    for number in range(_FOLDS):
        scored, others = shuffled[fold == number], shuffled[fold != number]
        taught = np.concatenate([others[member[others] == side][:_MOST_TAUGHT] for side in (1, 0)])
        examples = terms[taught]
        weights = _logistic(member[taught], examples)
        merits = _merits(member[taught], np.column_stack([examples[:, :count], examples @ weights]))
        best, alone = int(merits.argmax()), alone + merits[:count]
        score = attacks[scored, best] if best < count else terms[scored] @ weights
        order = np.argsort(score, kind="stable")
        percentile[scored[order]] = (np.arange(len(scored)) + rng.random()) / len(scored)
    return percentile, alone


def _terms(attacks: Floats) -> NDArray[np.float32]:
    """Each attack's normal scores, their excess over 1 so that the top can count more, and 1."""
    people, count = attacks.shape
    by_rank = ndtri(np.arange(1, 2 * people + 1) / (2 * people + 1))
    terms = np.ones((2 * count + 1, people), np.float32)
    for place, scores in enumerate(attacks.T):
        _, value, ties = np.unique(scores, return_inverse=True, return_counts=True)
        terms[place] = by_rank[2 * ties.cumsum() - ties - 1][value]
    terms[count:-1] = np.maximum(terms[:count] - 1, 0)
    return np.ascontiguousarray(terms.T)


def _logistic(member: Mask, terms: NDArray[np.float32]) -> NDArray[np.float32]:
    """Ridge regression by Newton's method. The last term is the intercept."""
    odds = _OUTSIDER_WEIGHT * member.sum() / (~member).sum()
    cases = (np.where(member, 1, odds) / math.sqrt(odds)).astype(np.float32)
    ridge = np.diag([*[_RIDGE] * (terms.shape[1] - 1), 0])
    weights = np.zeros(terms.shape[1], np.float32)
    weights[-1] = -math.log(_OUTSIDER_WEIGHT)
    for _ in range(_NEWTON_STEPS):
        chance = expit(terms @ weights)
        scaled = terms * np.sqrt(cases * chance * (1 - chance))[:, None]
        slope = (cases * (member - chance)) @ terms - ridge @ weights
        weights += np.linalg.solve(scaled.T @ scaled + ridge, slope)
    return weights


def _merits(member: Mask, attacks: NDArray[np.float32]) -> Floats:
    """The members' total log rank, which rewards the very top without resting on a few people.

    An attack's ties go to the outsiders.
    """
    members, outsiders = (np.sort(attacks[side].T.copy()) for side in (member, ~member))
    ahead = [len(o) - o.searchsorted(m) for m, o in zip(members, outsiders, strict=True)]
    return np.asarray(-np.log(np.arange(members.shape[1], 0, -1) + ahead).sum(axis=1))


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

"""The column model `tree`."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from gatekeeper_plugins.synthesizers.bins import Bytes, binned, cuts_of
from gatekeeper_plugins.synthesizers.donors import DonorModel, Lesson, Picker
from gatekeeper_plugins.synthesizers.linear import Ridge, normal_scores

_WORTH_FOLLOWING = 0.05


class Tree(DonorModel):
    """Grows a tree on the real rows, and draws from the leaf that a synthetic row falls in."""

    name = "tree"

    leaf: int = Field(default=20, ge=1)  # the fewest people in a leaf
    evidence: float = 0  # the least chi-squared gain of a split, beyond what luck gives
    trend: bool = True  # whether it may also split on a linear prediction of the column

    def learn(self, lesson: Lesson) -> Picker:
        counts = np.unique(lesson.target, return_counts=True)[1]
        if not (self.trend and len(lesson.bins) > 1 and (lesson.ordered or len(counts) == 2)):
            return self._grown(lesson)
        # A few splits cannot follow a sum of many columns. One more predictor does.
        ridge = Ridge.fit(lesson.bins, lesson.nominal, normal_scores(counts).repeat(counts))
        if ridge.explained < _WORTH_FOLLOWING:
            return self._grown(lesson)
        trend = ridge.predict(lesson.bins)
        cuts = cuts_of(trend)

        def extended(bins: Bytes) -> Bytes:
            return np.vstack([bins, binned(ridge.predict(bins), cuts)])

        bins = np.vstack([lesson.bins, binned(trend, cuts)])
        pick = self._grown(replace(lesson, bins=bins, nominal=np.append(lesson.nominal, False)))
        return lambda given, rng: pick(extended(given), rng)

    def _grown(self, lesson: Lesson) -> Picker:
        from gatekeeper_plugins.synthesizers.partition import descend, grow

        bins, nominal, target = lesson.bins, lesson.nominal, lesson.target
        limits = self.leaf, float(self.evidence)
        tree = grow(bins, nominal, target, lesson.ordered, lesson.person, *limits)
        return lambda given, rng: descend(*tree, given, rng.random(given.shape[1]))

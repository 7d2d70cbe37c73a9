"""The column model `tree`."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from gatekeeper_plugins.synthesizers.bins import binned, cuts_of
from gatekeeper_plugins.synthesizers.sequential.donors import DonorModel, Lesson, Picker
from gatekeeper_plugins.synthesizers.sequential.linear import Linear


class Tree(DonorModel):
    """Grows a tree on the real rows, and draws from the leaf that a synthetic row falls in."""

    name = "tree"

    leaf: int = Field(default=20, ge=1)  # the fewest people in a leaf
    prune: bool = True  # whether a split must gain more than the luckiest predictor would
    trend: bool = True  # whether it may also split on a linear prediction of the column

    def learn(self, lesson: Lesson) -> Picker:
        line = self._trend(lesson)
        if line is None:
            return self._grown(lesson)
        fitted = line.predict(lesson.bins)
        cuts = cuts_of(fitted)
        bins = np.vstack([lesson.bins, binned(fitted, cuts)])
        pick = self._grown(replace(lesson, bins=bins, nominal=np.append(lesson.nominal, False)))
        return lambda given, rng: pick(np.vstack([given, binned(line.predict(given), cuts)]), rng)

    def _trend(self, lesson: Lesson) -> Linear | None:
        """A few splits cannot follow a sum of several columns. One more predictor can."""
        facet = lesson.facet
        if not self.trend or len(lesson.bins) < 2:
            return None
        if not facet.ordered and (len(facet.counts) > 2 or facet.counts.min() < self.leaf):
            return None
        line = Linear.fit(lesson.bins, lesson.nominal, facet.scores())
        return line if len(set(line.terms.lines)) > 1 else None

    def _grown(self, lesson: Lesson) -> Picker:
        from gatekeeper_plugins.synthesizers.sequential.partition import descend, grow

        facet, bins, nominal = lesson.facet, lesson.bins, lesson.nominal
        evidence = 2 * np.log(len(bins) or 1) if self.prune else -np.inf
        tree = grow(bins, nominal, facet.target, facet.ordered, lesson.person, self.leaf, evidence)
        return lambda given, rng: descend(*tree, given, rng.random(given.shape[1:]))

"""Pick a donor for each synthetic row among the real rows of its leaf."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gatekeeper.plugin import Ints
from gatekeeper_plugins.synthesizers.bins import Bytes
from gatekeeper_plugins.synthesizers.facets import Facet
from gatekeeper_plugins.synthesizers.sequential.effects import LeafClasses, Tilt
from gatekeeper_plugins.synthesizers.sequential.partition import classes_in_leaves
from gatekeeper_plugins.synthesizers.sequential.selection import Predictors

_AMOUNT_CLASSES = 5
_LABEL_CLASSES = 16
_FEWEST_ROWS = 10  # of a label with a regression of its own


@dataclass(frozen=True)
class Leaves:
    """The places of a facet, by leaf and then by class, and how the class is drawn.

    Amounts have one model. Labels have a chain: the commonest or not, then the next, and so on.
    """

    places: Ints
    counts: Ints  # leaves by classes
    models: tuple[Tilt, ...] = ()
    extended: Callable[[Bytes], Bytes] | None = None  # adds the lines that the models need

    @classmethod
    def plain(cls, places: Ints, bounds: Ints) -> "Leaves":
        return cls(places, np.diff(bounds)[:, None])

    @classmethod
    def tilted(cls, facet: Facet, places: Ints, bounds: Ints, predictors: Predictors) -> "Leaves":
        predictors, extended = predictors.with_complete_cases()
        leaf = np.arange(len(bounds) - 1).repeat(np.diff(bounds))
        if facet.is_graded:
            shape = (len(bounds) - 1, _AMOUNT_CLASSES)
            classes = classes_in_leaves(facet.target, places, bounds, _AMOUNT_CLASSES)
            score = facet.linear_scores()[places]
            models = [Tilt.fit(predictors, LeafClasses(places, leaf, classes, score, shape))]
        else:
            classes = _by_frequency(facet.counts)[places]
            shape = (len(bounds) - 1, int(classes.max()) + 1)
            if facet.ordered and shape[1] > 2:
                predictors = _with_trends(predictors, facet)
            models = _chain(predictors, places, leaf, classes, shape[0])
        if not any(len(model.weights) for model in models):
            return cls.plain(places, bounds)
        cell = leaf * shape[1] + classes
        counts = np.bincount(cell, minlength=shape[0] * shape[1]).reshape(shape)
        return cls(places[np.argsort(cell, kind="stable")], counts, tuple(models), extended)

    def pick(self, leaf: Ints, bins: Bytes, rng: np.random.Generator, whole: bool) -> Ints:
        cell, rows = leaf * self.counts.shape[1], np.arange(len(leaf))
        bins = self.extended(bins) if self.extended else bins
        for model in self.models:
            drawn = model.draw(bins, rows, leaf[rows], rng, whole)
            cell[rows] += drawn
            rows = rows[drawn > 0]
        sizes = self.counts.ravel()
        within = (rng.random(len(cell)) * sizes[cell]).astype(np.int64)
        return np.asarray(self.places[(sizes.cumsum() - sizes)[cell] + within])


def _by_frequency(counts: Ints) -> Bytes:
    """Each place's class: the rank of its value, with the rarest together in the last."""
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    last = min(int(np.count_nonzero(counts >= _FEWEST_ROWS)), _LABEL_CLASSES - 1)
    return np.asarray(ranks.clip(max=last).astype(np.uint8).repeat(counts))


def _with_trends(predictors: Predictors, facet: Facet) -> Predictors:
    """A trend across a short scale may be clear where no single step of it is."""
    score, required = facet.linear_scores(), predictors.required.copy()
    required[predictors.relevant(np.arange(len(score)), score, np.zeros(len(score)))[0]] = True
    return replace(predictors, required=required)


def _chain(
    predictors: Predictors, rows: Ints, leaf: Ints, classes: Bytes, leaves: int
) -> list[Tilt]:
    models = []
    for rank in range(classes.max()):
        later = classes > rank
        step = LeafClasses(rows, leaf, later.view(np.uint8), later.astype(float), (leaves, 2))
        models.append(Tilt.fit(predictors, step))
        rows, leaf, classes = rows[later], leaf[later], classes[later]
    return models

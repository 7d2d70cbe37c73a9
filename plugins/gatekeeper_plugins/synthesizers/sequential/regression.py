"""The parametric column models, `normal` and `logistic`."""

import numpy as np

from gatekeeper.plugin import Ints
from gatekeeper_plugins.synthesizers.bins import Bytes
from gatekeeper_plugins.synthesizers.facets import in_classes
from gatekeeper_plugins.synthesizers.sequential.donors import DonorModel, Picker, TrainingRows
from gatekeeper_plugins.synthesizers.sequential.linear import Linear, spread

_CLASSES = 32


class Logistic(DonorModel):
    """Multinomial logistic regression. Beyond 32 distinct values, it predicts groups of them."""

    name = "logistic"

    def learn(self, training: TrainingRows) -> Picker:
        from sklearn.linear_model import LogisticRegression

        sizes = training.facet.class_sizes(_CLASSES)
        classes = np.arange(len(sizes)).repeat(sizes)
        rows = np.union1d(spread(len(classes)), sizes.cumsum() - 1)  # with one of every class
        terms = training.terms
        if not len(terms.lines):
            return lambda given, rng, whole: rng.integers(len(classes), size=given.shape[1:])
        model = LogisticRegression(max_iter=1000, tol=1e-3)
        model.fit(terms.matrix(training.bins[:, rows]).T, classes[rows])

        def pick(given: Bytes, rng: np.random.Generator, whole: bool) -> Ints:
            logits = np.zeros((given.shape[1], len(sizes)))
            # From the end, since of two classes only the second has coefficients.
            for k in range(-len(model.coef_), 0):
                logits[:, k] = terms.total(given, model.coef_[k]) + model.intercept_[k]
            return in_classes(sizes, logits, rng)

        return pick


class Normal(Logistic):
    """Linear regression on normal scores, with normal noise, mapped back to the column's own
    distribution. Labels, blanks and codes are drawn by logistic regression."""

    name = "normal"

    def learn(self, training: TrainingRows) -> Picker:
        if not training.facet.ordered:
            return super().learn(training)
        scores = training.facet.scores()
        line = Linear.fit(training.bins, training.terms, scores)
        fitted = line.predict(training.bins)
        noise = (scores - fitted).std()
        mean, deviation = fitted.mean(), np.hypot(fitted.std(), noise)
        return lambda given, rng, whole: training.facet.at_scores(
            (rng.normal(line.predict(given), noise) - mean) / deviation
        )

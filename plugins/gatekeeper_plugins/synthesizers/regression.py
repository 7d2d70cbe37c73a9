"""The parametric column models, `normal` and `logistic`."""

import numpy as np

from gatekeeper.plugin import Ints
from gatekeeper_plugins.synthesizers.bins import Bytes, binned, cuts_of
from gatekeeper_plugins.synthesizers.donors import DonorModel, Lesson, Picker
from gatekeeper_plugins.synthesizers.linear import Ridge, Terms, normal_scores, spread

_CLASSES = 32


class Logistic(DonorModel):
    """Multinomial logistic regression. Beyond 32 distinct values, it predicts groups of them."""

    name = "logistic"

    def learn(self, lesson: Lesson) -> Picker:
        from sklearn.linear_model import LogisticRegression

        classes = binned(lesson.target, cuts_of(lesson.target, _CLASSES - 1))
        _, starts, sizes = np.unique(classes, return_index=True, return_counts=True)
        rows = np.union1d(spread(len(classes)), starts)
        terms = Terms.of(lesson.bins[:, rows], lesson.nominal)
        if not len(terms.lines) or len(starts) == 1:
            return lambda given, rng: rng.integers(len(classes), size=given.shape[1])
        model = LogisticRegression(max_iter=1000, tol=1e-3)
        model.fit(terms.matrix(lesson.bins[:, rows]), classes[rows])

        def pick(given: Bytes, rng: np.random.Generator) -> Ints:
            logits = np.zeros((given.shape[1], len(starts)))
            # With two classes there is one line of coefficients, for the second.
            for k, weights in enumerate(model.coef_, start=len(starts) - len(model.coef_)):
                logits[:, k] = terms.total(given, weights) + model.intercept_[k - len(starts)]
            chosen = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
            donors: Ints = starts[chosen] + rng.integers(sizes[chosen])
            return donors

        return pick


class Normal(Logistic):
    """Linear regression on normal scores, with normal noise, mapped back to the column's own
    distribution. Labels, blanks and codes are drawn by logistic regression."""

    name = "normal"

    def learn(self, lesson: Lesson) -> Picker:
        from scipy.special import ndtr

        if not lesson.ordered:
            return super().learn(lesson)
        counts = np.unique(lesson.target, return_counts=True)[1]
        scores = normal_scores(counts).repeat(counts)
        ridge = Ridge.fit(lesson.bins, lesson.nominal, scores)
        fitted = ridge.predict(lesson.bins)
        noise = (scores - fitted).std()

        def pick(given: Bytes, rng: np.random.Generator) -> Ints:
            drawn = rng.normal(ridge.predict(given), noise)
            share = ndtr((drawn - fitted.mean()) / np.hypot(fitted.std(), noise))
            donors: Ints = (share * len(scores)).astype(np.int64).clip(max=len(scores) - 1)
            return donors

        return pick

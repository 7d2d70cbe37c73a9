"""Train with Adam, without learning anyone by heart.

On a small table the networks have far more weights than there are cells. So the weights decay, and
the epoch kept is the one that best fits people who were left out of training.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import jax
import numpy as np
import optax
from jax import Array, lax

from gatekeeper.errors import InputError
from gatekeeper.plugin import step
from gatekeeper_plugins.synthesizers.vae.encoding import Encoding, Singles
from gatekeeper_plugins.synthesizers.vae.flow import loss, misfit
from gatekeeper_plugins.synthesizers.vae.networks import Layout, Model, Weights
from gatekeeper_plugins.synthesizers.vae.settings import Training

_State = tuple[Weights, Any]  # with the optimiser's


def train(plan: Training, encoding: Encoding, cells: Singles, rng: np.random.Generator) -> Model:
    start = Model(
        Weights.fresh(encoding.width, plan.latent, plan.geometry, rng), Layout.of(encoding, cells)
    )
    aside, trained = np.split(rng.permutation(cells), [int(plan.validation * len(cells))])
    noise = rng.standard_normal((2, len(aside), plan.latent), np.float32)
    best, lowest, waited = start, np.inf, 0
    with step("Training geometry-vae", plan.epochs) as advance:
        for model in islice(_epochs(plan, start, trained, rng), plan.epochs):
            if not np.isfinite(model.weights.decoder.inner).all():
                raise InputError("Training 'geometry-vae' diverged. Lower its learning_rate.")
            score = float(_misfit(model, aside, noise)) if len(aside) else 0
            waited += 1
            if score <= lowest:
                best, lowest, waited = model, score, 0
            advance()
            if waited == plan.patience:
                break
    return best


def _epochs(
    plan: Training, start: Model, cells: Singles, rng: np.random.Generator
) -> Iterator[Model]:
    size = min(plan.batch, len(cells))
    batches = -(-len(cells) // size)
    state = start.weights, jax.jit(optax.adamw(plan.learning_rate).init)(start.weights)
    decay = plan.decay * np.count_nonzero(np.asarray(start.layout.learned)) / len(cells)
    while True:
        # The last batch is filled up from the first.
        rows = np.resize(rng.permutation(len(cells)), (batches, size))
        noise = rng.standard_normal((batches, 2, size, plan.latent), np.float32)
        state = _epoch(state, start.layout, cells[rows], noise, plan.learning_rate, decay)
        yield Model(state[0], start.layout)


_misfit = jax.jit(misfit)


@jax.jit
def _epoch(
    state: _State, layout: Layout, batches: Array, noise: Array, rate: float, decay: float
) -> _State:
    def update(state: _State, batch: tuple[Array, Array]) -> tuple[_State, None]:
        weights, moments = state
        slopes = jax.grad(lambda weights: loss(Model(weights, layout), *batch).mean())(weights)
        change, moments = optax.adamw(rate, weight_decay=decay).update(slopes, moments, weights)
        return (optax.apply_updates(weights, change), moments), None

    return lax.scan(update, state, (batches, noise))[0]

"""Fit a Keras network with Adam and early stopping.

Model.fit spends far longer starting an epoch than a few thousand rows take to learn from, and
traces again for each fold. So each architecture gets one compiled epoch, which all its fits share.
"""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from snowdepth.arrays import Array, Floats
from snowdepth.predictors.network import Layer
from snowdepth_training.errors import TrainingError
from snowdepth_training.networks.tensorflow import load_tensorflow, native_logs_hidden

tf, keras = load_tensorflow()

_MOST_VALIDATION_ROWS = 20_000
# Of the epochs run before it. This bounds what the last run adds to the time of a fit.
_LAST_RUN_SHARE = 0.25
_ONE_FIT_AT_A_TIME = threading.Lock()


def keras_network(layers: Sequence[Layer]) -> Any:
    widths = (len(layers[0].weights), *(len(layer.biases) for layer in layers))
    model = _sequential(widths, tuple(layer.activation for layer in layers))
    model.set_weights([array for layer in layers for array in (layer.weights, layer.biases)])
    return model


def _sequential(widths: tuple[int, ...], activations: tuple[str, ...]) -> Any:
    dense = map(keras.layers.Dense, widths[1:], activations)
    return keras.Sequential([keras.Input((widths[0],)), *dense])


class _Learner:
    def __init__(
        self, widths: tuple[int, ...], activations: tuple[str, ...], loss: str, batch_size: int
    ) -> None:
        self.model = _sequential(widths, activations)
        self._widths = widths
        self._loss = keras.losses.get(loss)
        self._optimizer = keras.optimizers.Adam()
        self._optimizer.build(self.model.trainable_variables)
        rows, depth = tf.TensorSpec((None, widths[0])), tf.TensorSpec((None, 1))
        batches = tf.TensorSpec((None, batch_size), tf.int32)
        self._step = tf.function(self._learn_batch, jit_compile=True)
        self.epoch = tf.function(self._learn_epoch, (rows, depth, batches, tf.TensorSpec(())))
        self.loss = tf.function(self._mean_loss, (rows, depth))

    def restart(self, seed: int) -> None:
        seeds = keras.random.SeedGenerator(seed)
        glorot = keras.initializers.GlorotUniform(seeds)
        for layer, shape in zip(self.model.layers, pairwise(self._widths), strict=True):
            layer.set_weights([glorot(shape), np.zeros(shape[1])])
        self._optimizer.set_weights([np.zeros(each.shape) for each in self._optimizer.variables])

    def _mean_loss(self, rows: Any, depth: Any) -> Any:
        return tf.reduce_mean(self._loss(depth, self.model(rows)))

    def _learn_batch(self, rows: Any, depth: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = self._mean_loss(rows, depth)
        weights = self.model.trainable_variables
        self._optimizer.apply(tape.gradient(loss, weights), weights)
        return loss

    def _learn_epoch(self, rows: Any, depth: Any, batches: Any, learning_rate: Any) -> Any:
        self._optimizer.learning_rate = learning_rate
        total = 0.0
        for batch in batches:
            total += self._step(tf.gather(rows, batch), tf.gather(depth, batch))
        return total / tf.cast(len(batches), tf.float32)


_learner = lru_cache(maxsize=4)(_Learner)


def fit_network(
    rows: Floats,
    depth: Floats,
    *,
    layers: Sequence[int],
    activations: Sequence[str],
    loss: str,
    learning_rate: float,
    cosine_decay: bool,
    epochs: int,
    batch_size: int,
    patience: int,
    validation_share: float,
    seed: int,
) -> tuple[list[Layer], dict[str, list[float]]]:
    """The fitted layers and the loss curves.

    With `patience`, the best epoch's weights go on to a short last run over all the rows. Without
    that, a fit's score is luck: of which rows were set aside, and of an epoch picked by their noise
    while the learning rate was still high. The curves end before it, as nothing is left to check.
    """
    random = np.random.default_rng(seed)
    aside = min(math.ceil(len(rows) * validation_share), _MOST_VALIDATION_ROWS)
    checked, learnt = np.split(random.permutation(len(rows)), [aside])
    pair = (rows.astype(np.float32), depth.astype(np.float32).reshape(-1, 1))
    validation = [tf.constant(part[checked]) for part in pair]
    activations = (*activations, "linear")
    losses: dict[str, list[float]] = {"training": [], "validation": []}

    def run(chosen: Array, epochs: int, decays: bool) -> Iterator[float]:
        """Learn from these rows, and give the loss after each epoch."""
        training = [tf.constant(part[chosen]) for part in pair]
        # The last batch is filled up from the first, as a second shape would be compiled afresh.
        shape = (math.ceil(len(chosen) / batch_size), batch_size)
        for epoch in range(epochs):
            decay = (1 + math.cos(math.pi * epoch / epochs)) / 2 if decays else 1
            batches = np.resize(random.permutation(len(chosen)).astype(np.int32), shape)
            with nullcontext() if epoch else native_logs_hidden():  # the first may compile
                reached = float(learner.epoch(*training, batches, learning_rate * decay))
            if not math.isfinite(reached):
                raise TrainingError(
                    "The network diverged. Lower learning_rate, or choose a scaler, in a recipe."
                )
            yield reached

    with _ONE_FIT_AT_A_TIME:
        learner = _learner((rows.shape[1], *layers, 1), activations, loss, batch_size)
        learner.restart(seed)
        best_epoch = 0
        for epoch, reached in enumerate(run(learnt, epochs, cosine_decay)):
            losses["training"].append(reached)
            losses["validation"].append(float(learner.loss(*validation)))
            if not patience or losses["validation"][-1] <= losses["validation"][best_epoch]:
                best_epoch, best = epoch, learner.model.get_weights()
            elif epoch - best_epoch >= patience:
                break
        # No longer than it took to reach the best epoch, so a table that overfits soon does not.
        last_epochs = min(best_epoch + 1, int(len(losses["training"]) * _LAST_RUN_SHARE))
        if patience and last_epochs > 1:  # one epoch has no room to decay
            learner.model.set_weights(best)
            list(run(np.arange(len(rows)), last_epochs, decays=True))
            best = learner.model.get_weights()
    return list(map(Layer, best[::2], best[1::2], activations)), losses

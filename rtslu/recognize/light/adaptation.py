"""New mixtures from gathered statistics: MLLR for little data, and re-estimation for more."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rtslu.recognize.light.mixtures import DIMENSIONS, VARIANCE_FLOOR, Array, Mixtures
from rtslu.recognize.light.statistics import Statistics
from rtslu.recognize.light.triphones import SILENCE, triphones

_RIDGE = 1.0  # Toward the identity, so that a class with no data stays as it is.
# What the prior is worth, in frames. A Gaussian or a state that is rarely seen keeps to it.
_GAUSSIAN_PRIOR, _WEIGHT_PRIOR = 15.0, 30.0


def mllr_transform(model: Mixtures, statistics: Statistics, phones: Sequence[int]) -> Array:
    """[streams, dimensions, dimensions + 1]: the affine map of these phones' means that fits best."""
    extended, precision = _extended(model.means[phones]), 1 / model.variances[phones].astype(float)
    moments = statistics.moments[phones]
    squares = np.einsum(
        "psgd,psgi,psgj->sdij", moments[..., :1] * precision, extended, extended, optimize=True
    )
    products = np.einsum("psgd,psgi->sdi", moments[..., 1 : 1 + DIMENSIONS] * precision, extended)
    identity = _RIDGE * np.eye(DIMENSIONS + 1)
    return np.linalg.solve(squares + identity, (products + identity[:-1])[..., None])[..., 0].astype(
        np.float32
    )


def mllr(model: Mixtures, statistics: Statistics) -> Mixtures:
    """Noise changes silence far more than speech, so each has its own transform."""
    names, means = triphones().names, model.means.copy()
    for is_silence in (True, False):
        phones = [at for at, name in enumerate(names) if (name == SILENCE) == is_silence]
        transform = mllr_transform(model, statistics, phones)
        means[phones] = np.einsum("sdi,psgi->psgd", transform, _extended(model.means[phones]))
    return replace(model, means=means)


def reestimate(prior: Mixtures, statistics: Statistics) -> Mixtures:
    """One step of EM, toward the most probable model given the prior."""
    counts, sums, squares = np.split(statistics.moments, [1, 1 + DIMENSIONS], axis=3)
    means = (sums + _GAUSSIAN_PRIOR * prior.means) / (counts + _GAUSSIAN_PRIOR)
    second = (squares + _GAUSSIAN_PRIOR * (prior.variances + prior.means**2)) / (counts + _GAUSSIAN_PRIOR)
    weights = statistics.counts + _WEIGHT_PRIOR * prior.weights
    return Mixtures(
        means.astype(np.float32),
        np.maximum(second - means**2, VARIANCE_FLOOR).astype(np.float32),
        weights / weights.sum(axis=2, keepdims=True),
    )


def _extended(means: Array) -> Array:
    return np.concatenate([means, np.ones((*means.shape[:-1], 1))], axis=-1)

"""An affine map on the acoustic model's output, trained by CTC loss.

The map is the identity plus a correction of low rank, from the main directions of the output. That keeps it
to a size that a few hundred utterances can support.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rtslu.recognize.engine import Arrays
from rtslu.recognize.neural.acoustic import LogProbs
from rtslu.recognize.neural.ctc import Speller

_RANK = 256
_PENALTY = 30.0
_ITERATIONS = 25
_MAX_FRAMES = 150_000  # Three hours of Parakeet's, in about 1.5 GB.
_MISLABELLED = 1.5  # Nats for each letter, by which a transcript fits worse than the model's own words.


class Transcribed(NamedTuple):
    log_probs: LogProbs
    text: str  # As spoken.


def log_softmax(logits: LogProbs) -> LogProbs:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))


def adapt(log_probs: LogProbs, arrays: Arrays) -> LogProbs:
    return log_softmax(log_probs + _inputs(log_probs, arrays) @ arrays["correction"])


def _inputs(log_probs: LogProbs, arrays: Arrays) -> LogProbs:
    directions = (log_probs - arrays["mean"]) @ arrays["directions"]
    return np.hstack([directions, np.ones((len(log_probs), 1), np.float32)])


def train_map(
    turns: Iterable[Transcribed], pieces: Sequence[str], penalty: float = _PENALTY
) -> Arrays | None:
    """None if no transcript fits its audio."""
    from scipy.optimize import minimize

    speller, usable, frames = Speller(pieces), [], 0
    for log_probs, text in turns:
        spelling = speller.spell(text)
        floor = log_probs.max(axis=1).sum() - _MISLABELLED * max(len(text), 10)
        if frames > _MAX_FRAMES:
            break
        if spelling.log_likelihood(log_probs) > floor:
            usable.append((log_probs, spelling))
            frames += len(log_probs)
    if not usable:
        return None
    outputs = np.concatenate([log_probs for log_probs, _ in usable])
    arrays = _main_directions(outputs)
    inputs, cuts = _inputs(outputs, arrays), np.cumsum([len(log_probs) for log_probs, _ in usable])[:-1]
    shape = inputs.shape[1], outputs.shape[1]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        adapted = log_softmax(outputs + inputs @ flat.reshape(shape).astype(np.float32))
        errors, value = np.exp(adapted), penalty * flat @ flat / 2
        for (_, spelling), own, error in zip(
            usable, np.split(adapted, cuts), np.split(errors, cuts), strict=True
        ):
            total, occupancy = spelling.trellis.occupancy(own[:, spelling.pieces])
            value -= max(total, -1e4)
            np.subtract.at(error.T, spelling.pieces, occupancy.T.astype(np.float32))
        return value, (inputs.T @ errors).ravel() + penalty * flat

    options = {"maxiter": _ITERATIONS, "maxfun": 2 * _ITERATIONS}
    found = minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options).x
    return {**arrays, "correction": found.reshape(shape).astype(np.float32)}


def _main_directions(outputs: LogProbs) -> Arrays:
    mean = outputs.mean(axis=0)
    variances, vectors = np.linalg.eigh((outputs - mean).T @ (outputs - mean) / len(outputs))
    variances, vectors = variances[-_RANK:], vectors[:, -_RANK:]
    # Whitened, but the weakest directions of a small corpus are chance, and must not be blown up.
    return {
        "mean": mean,
        "directions": (vectors / np.sqrt(variances + variances.mean() / 100)).astype(np.float32),
    }

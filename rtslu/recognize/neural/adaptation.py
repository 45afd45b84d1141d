"""An affine map on the acoustic model's frames, trained to make transcripts likelier.

The map is the identity plus a correction of low rank, from the main directions of the frames. That keeps it
to a size that a few hundred utterances can support.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rtslu.domain.language import Language
from rtslu.recognize.engine import Arrays
from rtslu.recognize.neural.acoustic import Frames, ModelCard
from rtslu.recognize.neural.losses import CtcLoss, TransducerLoss

_RANK = 256
_ITERATIONS = 25
_MAX_FRAMES = 150_000  # Three hours of Parakeet's. This bounds the memory.


class Transcribed(NamedTuple):
    frames: Frames
    text: str  # As spoken.


def adapt(frames: Frames, arrays: Arrays) -> Frames:
    correction: Frames = _inputs(frames, arrays) @ arrays["correction"]
    return frames + correction


def _inputs(frames: Frames, arrays: Arrays) -> Frames:
    directions = (frames - arrays["mean"]) @ arrays["directions"]
    return np.hstack([directions, np.ones((len(frames), 1), np.float32)])


def train_map(turns: Iterable[Transcribed], card: ModelCard, language: Language) -> Arrays | None:
    """None if no transcript fits its audio."""
    from scipy.optimize import minimize

    loss = TransducerLoss(card, language) if card.encoding else CtcLoss(card)
    usable, count = [], 0
    for frames, text in turns:
        if count < _MAX_FRAMES and loss.admit(frames, text):
            usable.append(frames)
            count += len(frames)
    if not usable:
        return None
    outputs = np.concatenate(usable)
    arrays = _main_directions(outputs)
    inputs = _inputs(outputs, arrays)
    shape = inputs.shape[1], outputs.shape[1]

    def penalised(flat: np.ndarray) -> tuple[float, np.ndarray]:
        value, errors = loss(outputs + inputs @ flat.reshape(shape).astype(np.float32))
        return value + loss.penalty * flat @ flat / 2, (inputs.T @ errors).ravel() + loss.penalty * flat

    options = {"maxiter": _ITERATIONS, "maxfun": 2 * _ITERATIONS}
    found = minimize(penalised, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options).x
    return {**arrays, "correction": found.reshape(shape).astype(np.float32)}


def _main_directions(outputs: Frames) -> Arrays:
    mean = outputs.mean(axis=0)
    variances, vectors = np.linalg.eigh((outputs - mean).T @ (outputs - mean) / len(outputs))
    variances, vectors = variances[-_RANK:], vectors[:, -_RANK:]
    # Whitened, but the weakest directions of a small corpus are chance, and must not be blown up.
    return {
        "mean": mean,
        "directions": (vectors / np.sqrt(variances + variances.mean() / 100)).astype(np.float32),
    }

"""Forward-backward over transcribed speech: how well a mixture model fits it, and what each Gaussian took."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rtslu.audio.sources import Samples
from rtslu.recognize.light.dictionary import Phones
from rtslu.recognize.light.features import FrontEnd, MeanRemover
from rtslu.recognize.light.mixtures import DIMENSIONS, STREAMS, Array, Mixtures
from rtslu.recognize.light.triphones import Chain, triphones


class Spoken(NamedTuple):
    cepstra: Array  # [frames, dimensions]
    words: tuple[Phones, ...]


def cepstra_of(samples: Samples) -> Array:
    """As the engine hears them."""
    mean = MeanRemover()
    return np.array([*mean.feed(FrontEnd().feed(samples)), *mean.flush()], np.float32).reshape(-1, DIMENSIONS)


@dataclass(eq=False)
class Statistics:
    moments: NDArray[np.float64]  # [phones, streams, Gaussians, 1 + sums + sums of squares]
    counts: Array  # [senones, streams, Gaussians]
    log_likelihood: float = 0.0
    frames: int = 0

    def __add__(self, other: Statistics) -> Statistics:
        return Statistics(
            self.moments + other.moments,
            self.counts + other.counts,
            self.log_likelihood + other.log_likelihood,
            self.frames + other.frames,
        )


class Scorer:
    """PocketSphinx's own scores count from each frame's best state. These are absolute."""

    def __init__(self, model: Mixtures, pauses: bool = True) -> None:
        self._model, self._pauses = model, pauses
        precision = 1 / model.variances.astype(float)
        constant = (np.log(precision / (2 * np.pi)) - model.means**2 * precision).sum(
            axis=3, keepdims=True
        ) / 2
        # A Gaussian's log density is linear in 1, x and x squared.
        self._linear = np.concatenate([constant, model.means * precision, -precision / 2], axis=3).astype(
            np.float32
        )

    def per_frame(self, turn: Spoken) -> float:
        """Minus infinity if the words cannot fit."""
        if not len(turn.cepstra):
            return -np.inf
        chain = triphones().chain(turn.words, self._pauses)
        return chain.trellis.log_likelihood(self._scores(chain, _powers(turn.cepstra))[0]) / len(turn.cepstra)

    def gather(self, turns: Iterable[Spoken]) -> Statistics:
        total = Statistics(np.zeros(self._linear.shape), np.zeros_like(self._model.weights))
        for turn in (turn for turn in turns if len(turn.cepstra)):
            chain, powers = triphones().chain(turn.words, self._pauses), _powers(turn.cepstra)
            scores, by_phone = self._scores(chain, powers)
            log_likelihood, occupancy = chain.trellis.occupancy(scores)
            if not np.isfinite(log_likelihood):
                continue
            total.log_likelihood += log_likelihood
            total.frames += len(scores)
            for phone, (states, densities, mixed) in by_phone.items():
                frames = np.flatnonzero(occupancy[:, states].sum(axis=1) > 1e-5)
                weights = self._model.weights[chain.senones[states]].transpose(1, 0, 2)
                shares = (occupancy[np.ix_(frames, states)] / mixed[:, frames]).astype(np.float32)
                taken = densities[:, frames] * (shares @ weights)
                total.moments[phone] += taken.transpose(0, 2, 1) @ powers[:, frames]
                counts = weights * (shares.transpose(0, 2, 1) @ densities[:, frames])
                np.add.at(total.counts, chain.senones[states], counts.transpose(1, 0, 2))
        return total

    def _scores(
        self, chain: Chain, powers: Array
    ) -> tuple[Array, dict[int, tuple[NDArray[np.intp], Array, Array]]]:
        """[frames, states]; and for each phone its states, its scaled densities and their mixtures."""
        scores, by_phone = np.empty((powers.shape[1], len(chain.senones)), np.float32), {}
        for phone in np.unique(chain.phones).tolist():
            states = np.flatnonzero(chain.phones == phone)
            logs = powers @ self._linear[phone].transpose(0, 2, 1)
            peaks = logs.max(axis=2, keepdims=True)
            densities = np.exp(np.maximum(logs - peaks, -40))  # Denormal floats are slow.
            mixed = densities @ self._model.weights[chain.senones[states]].transpose(1, 2, 0) + 1e-20
            scores[:, states] = (np.log(mixed) + peaks).sum(axis=0)
            by_phone[phone] = states, densities, mixed
        return scores, by_phone


def _powers(cepstra: Array) -> Array:
    """[streams, frames, 1 + x + x squared], with the differences that the decoder takes."""
    padded = np.pad(cepstra, ((3, 3), (0, 0)), "edge")
    delta = padded[4:] - padded[:-4]
    streams = np.stack([cepstra, delta[1:-1], delta[2:] - delta[:-2]])
    return np.concatenate([np.ones((STREAMS, len(cepstra), 1), np.float32), streams, streams**2], axis=2)

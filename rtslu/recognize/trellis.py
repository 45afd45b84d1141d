"""Forward-backward over a small graph of states, for either engine's model of a known sentence."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
_WORST = -80.0  # Nats behind a frame's best state. Below this the right path could underflow.


class Trellis(NamedTuple):
    """Probabilities."""

    start: Matrix  # [states]
    moves: Matrix  # [from, to]
    end: Matrix  # [states]

    def log_likelihood(self, scores: NDArray[np.floating]) -> float:
        """`scores` is [frames, states], in logs. Minus infinity if no path fits."""
        return self._forward(scores)[0]

    def occupancy(self, scores: NDArray[np.floating]) -> tuple[float, Matrix]:
        """The log-likelihood, and the chance of each state in each frame: all zero if no path fits."""
        total, emissions, chances = self._forward(scores)
        if not np.isfinite(total):
            return total, np.zeros_like(chances)
        onward = self.end
        for frame in reversed(range(len(scores))):
            onward = onward * (chances[frame] > 0)  # Or states that cannot be reached would set the scale.
            onward /= onward.max()
            chances[frame] *= onward
            onward = self.moves @ (emissions[frame] * onward)
        return total, chances / chances.sum(axis=1, keepdims=True)

    def _forward(self, scores: NDArray[np.floating]) -> tuple[float, Matrix, Matrix]:
        peaks = scores.max(axis=1, keepdims=True).astype(float)
        emissions = np.exp(np.maximum(scores - peaks, _WORST))
        masses, scales = np.empty_like(emissions), np.empty(len(scores))
        reach = self.start
        for frame, emission in enumerate(emissions):
            mass = reach * emission
            scales[frame] = mass.sum()
            masses[frame] = mass / scales[frame]
            reach = masses[frame] @ self.moves
        last = masses[-1] @ self.end if len(scores) else 0.0
        total = np.log(scales).sum() + peaks.sum() + np.log(last) if last > 1e-250 else -np.inf
        return float(total), emissions, masses

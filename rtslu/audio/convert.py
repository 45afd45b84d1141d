"""From any rate and channel count to 16 kHz mono."""

import numpy as np
import soxr
from numpy.typing import NDArray

from rtslu.audio.sources import SAMPLE_RATE, Samples

DEAD_CHANNEL_POWER = 0.01  # 20 dB below the loudest channel: hiss or crosstalk, not a microphone.
INVERTED_CORRELATION = -0.5  # Lower than microphones that merely stand apart reach.
MEMORY_SECONDS = 2.0  # Long enough that the mix holds still during a command.


class Converter:
    """Converts consecutive blocks of shape (frames, channels)."""

    def __init__(self, rate: int, channels: int) -> None:
        self._rate = rate
        self._covariance = np.zeros((channels, channels))
        self._resampler = None if rate == SAMPLE_RATE else soxr.ResampleStream(rate, SAMPLE_RATE, 1)

    def convert(self, block: NDArray[np.float32], last: bool = False) -> Samples:
        mono = np.ascontiguousarray(block[:, 0]) if block.shape[1] == 1 else block @ self._weights(block)
        if self._resampler:
            mono = self._resampler.resample_chunk(mono, last)
        return mono

    def _weights(self, block: NDArray[np.float32]) -> NDArray[np.float32]:
        """A plain mean would be weakened by a dead channel, and cancelled by one wired the other way."""
        self._covariance *= np.exp(-len(block) / self._rate / MEMORY_SECONDS)
        self._covariance += block.T @ block
        power = self._covariance.diagonal()
        loudest = power.argmax()
        alive = power >= DEAD_CHANNEL_POWER * power[loudest]
        inverted = self._covariance[loudest] < INVERTED_CORRELATION * np.sqrt(power * power[loudest])
        weights: NDArray[np.float32] = (np.where(inverted, -1, 1) * alive / alive.sum()).astype(np.float32)
        return weights

"""What the pipeline needs from a microphone, a file or a stream."""

import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16_000
Samples = NDArray[np.float32]  # Mono at SAMPLE_RATE; full scale is 1.


@dataclass(frozen=True)
class Chunk:
    """Any number of samples."""

    samples: Samples
    # When the last sample arrived, by time.monotonic().
    arrived: float = field(default_factory=time.monotonic)
    # Audio was lost between the previous chunk and this one.
    gap: bool = False


@dataclass(frozen=True)
class NoAudio:
    """The source has nothing to give for now. The next Chunk means that it is back."""

    reason: str


class AudioSource(Protocol):
    @property
    def name(self) -> str:
        """The `source` of each result."""

    @property
    def live(self) -> bool:
        """Whether audio is lost when the reader falls behind. Files and pipes wait instead."""

    def chunks(self) -> AsyncIterator[Chunk | NoAudio]:
        """The audio, until it ends. An async generator does it."""


def level_db(samples: Samples) -> float:
    """The RMS level relative to full scale, and -100 for silence."""
    power = float(np.dot(samples, samples)) / max(len(samples), 1)
    return 10 * float(np.log10(max(power, 1e-10)))

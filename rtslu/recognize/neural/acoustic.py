"""The seam at the acoustic model: a stateless function from audio to a row of numbers for each frame."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from rtslu.audio.sources import Samples

# A row is a transducer's encoding, or a CTC model's log-probabilities with the blank last.
Frames = NDArray[np.float32]
HeadStart = Mapping[str, Frames]  # What a model has made of the beginning of a turn. Empty at first.
MAX_THREADS = 4  # Beyond this a pass waits for memory, not for arithmetic.
LANES = 2  # Passes at once, in a batch.


@dataclass(frozen=True)
class ModelCard:
    identity: str  # An adaptation fits only the model that it was trained on.
    pieces: tuple[str, ...]  # What each output spells, in lower case, with a space between words.
    frame_ms: float
    languages: tuple[str, ...]
    encoding: int = 0  # The size of a transducer's. A CTC model has none, and no decoder.
    decoder: bytes = field(default=b"", repr=False, compare=False)

    @property
    def columns(self) -> int:
        return self.encoding or len(self.pieces) + 1


class AcousticModel(Protocol):
    @property
    def card(self) -> ModelCard: ...

    @property
    def is_known(self) -> bool:
        """Whether `card` can be had without waiting."""

    def listen(self, samples: Samples) -> Frames:
        """Raises Cancelled if `cancel` has been called since `resume`."""

    def cancel(self) -> None: ...

    def resume(self) -> None: ...


@runtime_checkable
class Anticipating(Protocol):
    """A model that can do part of its work during the speech, for frames that are nearly the same."""

    def advance(self, samples: Samples, earlier: HeadStart) -> HeadStart:
        """`samples` are all of the turn so far, which is a second or more."""

    def complete(self, samples: Samples, head_start: HeadStart) -> Frames: ...


@runtime_checkable
class Skimming(Protocol):
    def skim(self, samples: Samples) -> Frames:
        """Fewer frames for less work, as if the speech were faster. `samples` are a second or more."""


def to_pcm(samples: Samples) -> NDArray[np.int16]:
    """Every model hears 16 bits and answers in half floats, so a remote or cached pass equals a local one."""
    return (samples * 32768).round().clip(-32768, 32767).astype("<i2")


def from_pcm(pcm: NDArray[np.int16]) -> Samples:
    return np.divide(pcm, 32768, dtype=np.float32)

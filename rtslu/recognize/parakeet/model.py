"""The converted Parakeet model."""

from pathlib import Path

import numpy as np

from rtslu.audio.sources import Samples
from rtslu.errors import ModelError
from rtslu.recognize.neural.acoustic import Frames, HeadStart
from rtslu.recognize.neural.runtime import OnnxModel
from rtslu.recognize.parakeet.features import HOP, hurried, log_mel
from rtslu.recognize.parakeet.folder import LOWER, MEL_BINS, UPPER, damaged, parakeet_card

_ROWS_PER_FRAME = 8
_UNSETTLED = 6  # The last frames of a head start are done again, once what follows them has been heard.


class Parakeet(OnnxModel):
    def __init__(self, folder: Path, threads: int | None = None) -> None:
        self._folder = folder
        super().__init__(parakeet_card(folder), [folder / LOWER, folder / UPPER], threads)

    def advance(self, samples: Samples, earlier: HeadStart) -> HeadStart:
        whole_frames = samples[: len(samples) - len(samples) % (_ROWS_PER_FRAME * HOP)]
        past = earlier or self._no_past()
        lengths = (one.shape[1] for one in self._sessions[0].get_inputs()[1:])
        joined = (
            np.concatenate([old, new[:, :-_UNSETTLED]], axis=1)
            for old, new in zip(
                past.values(), self._lower(log_mel(whole_frames, MEL_BINS), past), strict=True
            )
        )
        return {
            name: frames if length == "past" else frames[:, -length:].copy()
            for name, frames, length in zip(past, joined, lengths, strict=True)
        }

    def complete(self, samples: Samples, head_start: HeadStart) -> Frames:
        return self._encode(log_mel(samples, MEL_BINS), head_start)

    def skim(self, samples: Samples) -> Frames:
        return self._encode(hurried(log_mel(samples, MEL_BINS)), self._no_past())

    def _frames(self, samples: Samples) -> Frames:
        return self.complete(samples, self._no_past())

    def _no_past(self) -> HeadStart:
        return {
            one.name: np.zeros([0 if size == "past" else size for size in one.shape], np.float32)
            for one in self._sessions[0].get_inputs()[1:]
        }

    def _encode(self, features: Frames, past: HeadStart) -> Frames:
        hidden = np.concatenate([past["settled"], self._lower(features, past)[0]], axis=1)
        frames: Frames = self._run(self._sessions[1], {"hidden": hidden})[0][0]
        return frames

    def _lower(self, features: Frames, past: HeadStart) -> list[Frames]:
        first = _ROWS_PER_FRAME * max(past["settled"].shape[1] - 1, 0)
        return self._run(self._sessions[0], {"features": features[None, None, first:], **past})

    def _unusable(self, cause: str) -> ModelError:
        return damaged(self._folder, cause)

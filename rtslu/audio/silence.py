"""How long ago speech ended. The VAD misses the k of "milk", and draws a word out into a clatter after it."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from rtslu.audio.silero import FRAME_SAMPLES, on_one_thread
from rtslu.audio.sources import Samples
from rtslu.storage import MODELS

SHIPPED = MODELS / "silence.onnx"
LONGEST = 20  # Frames of the VAD.
STATE = 1, 1, 64

Array = NDArray[np.float32]

_WINDOW, _HOP = 256, 128
_TAPER = np.hanning(_WINDOW).astype(np.float32)
_PLACES = np.arange(_WINDOW) + np.arange(0, FRAME_SAMPLES, _HOP).reshape(2, -1, 1)  # By half of a frame.
# Where each band starts, in steps of 62.5 Hz.
_BANDS = np.array(
    [1, 2, 4, 6, 7, 9, 11, 14, 16, 19, 23, 26, 30, 35, 40, 45, 51, 58, 65, 73, 82, 92, 103, 115]
)


class Features:
    """Of one turn: the bands of each half of a frame, against their means so far, and the VAD's view."""

    def __init__(self) -> None:
        self._before = np.zeros(_HOP, np.float32)
        self._count, self._total = 0, np.zeros(len(_BANDS), np.float32)

    def rows(self, frames: Sequence[Samples], chances: Sequence[float]) -> Array:
        samples, indices = np.concatenate([self._before, *frames]), np.arange(len(frames))
        spectra = np.fft.rfft(samples[FRAME_SAMPLES * indices[:, None, None, None] + _PLACES] * _TAPER)
        logs = np.log(np.add.reduceat(np.square(np.abs(spectra)).mean(axis=2), _BANDS, axis=2) + 1e-8)
        totals, counts = self._total + logs.mean(axis=1).cumsum(axis=0), self._count + 1 + indices
        self._before, self._count, self._total = samples[-_HOP:], int(counts[-1]), totals[-1]
        relative = (logs - (totals / counts[:, None])[:, None]).reshape(len(frames), -1)
        speech = np.clip(chances, 0.01, 0.99)
        return np.column_stack([relative / 2, np.log(speech / (1 - speech)) / 3, speech]).astype(np.float32)


class Stopwatch:
    """A small recurrent network. It starts afresh for each turn, so no long noise can make it deaf."""

    def __init__(self) -> None:
        self._session = _session()
        self.reset()

    def reset(self) -> None:
        self._features, self._state = Features(), np.zeros(STATE, np.float32)

    def hear(self, frames: Sequence[Samples], chances: Sequence[float]) -> Array:
        """After the next frames, the chances that the silence has lasted 1, 2, ... LONGEST frames."""
        return self.read(self._features.rows(frames, chances))[-1, :]

    def read(self, rows: Array) -> Array:
        silences: Array
        silences, self._state = self._session.run(None, {"features": rows[:, None], "state": self._state})
        return silences.reshape(-1, LONGEST)


@cache
def _session() -> onnxruntime.InferenceSession:
    return on_one_thread(SHIPPED)

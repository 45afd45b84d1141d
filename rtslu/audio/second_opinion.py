"""After some seconds of noise, Silero misses even a loud voice. A fresh one hears whatever stands out."""

import math
from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from rtslu.audio.silero import REPLAY_FRAMES, Silero
from rtslu.audio.sources import Samples, level_db

# In frames.
_REMEMBERED, _HOLD = 250, 24
_MEASURED_EVERY = 32  # Until the first measurement nothing stands out, and the first Silero is still fresh.
_QUANTILE, _MARGIN_DB = 0.9, 2.0


class SecondOpinion:
    """It must not take the first one's place: a fresh Silero takes a cafe's chatter for speech."""

    def __init__(self) -> None:
        self._silero = Silero()
        self.reset()

    def reset(self) -> None:
        self._recent: deque[Samples] = deque(maxlen=REPLAY_FRAMES + 1)
        self._noise_db: deque[float] = deque(maxlen=_REMEMBERED)
        self._ceiling_db, self._last_db = math.inf, -math.inf
        self._noise_frames = self._held_frames = 0

    def chance(self, frames: Sequence[Samples], following: Iterable[Samples], is_speaking: bool) -> float:
        """As `Silero.chance`, but 0 while nothing stands out. `is_speaking` is the verdict so far."""
        self._recent += frames
        level = level_db(frames[-1])
        stands_out = min(level, self._last_db) > self._ceiling_db  # A click fills only one frame.
        if not is_speaking:
            self._learn(level)
        self._last_db = level
        if not self._held_frames:
            if is_speaking or not stands_out:
                return 0.0
            self._silero.reset()
            frames = list(self._recent)
        self._held_frames = _HOLD if stands_out else self._held_frames - 1
        return self._silero.chance(frames, following)

    def _learn(self, level: float) -> None:
        self._noise_db.append(level)
        self._noise_frames += 1
        if self._noise_frames % _MEASURED_EVERY == 0:
            self._ceiling_db = float(np.quantile(self._noise_db, _QUANTILE)) + _MARGIN_DB

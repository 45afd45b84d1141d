"""Speech that never stops, such as a television's. Only a louder voice then counts as speech."""

from collections import deque
from statistics import median

import numpy as np

from rtslu.audio.silero import FRAME_SAMPLES
from rtslu.pipeline.turns import PRE_ROLL, Moment, Turn

# In frames of the VAD.
_BLOCK, _BLOCKS = 16, 24
_SYLLABLE = 8
# A word's edges are quieter than its vowel. If a voice barely stands out, whole words sink below the ceiling.
_HANGOVERS, _PROMINENCES_DB = (40, _SYLLABLE), (8, 16)
_HELD, _LONGEST_SUNK = 20, 110
_RELEASE = 48
_LEAD_IN, _LULL = 48, 48
_MARGIN_DB = 3.0


def _hangover(loud_frames: int, prominence_db: float) -> int:
    """A frame or two may be the background's own peak, which must not hold a turn open."""
    return min(_SYLLABLE * loud_frames, round(float(np.interp(prominence_db, _PROMINENCES_DB, _HANGOVERS))))


class Background:
    def __init__(self) -> None:
        self.active = False
        self._peaks: deque[float] = deque(maxlen=_BLOCKS)
        self._block: list[float] = []
        self._ceiling_db = 0.0
        self._voice = 0, 0.0  # Its frames above the ceiling, and by how much at most.
        self._loud_frames = self._silent_frames = self._sunk_frames = 0

    def is_foreground(self, speech: bool, level_db: float) -> bool:
        """Give it every frame while it is active."""
        self._silent_frames = 0 if speech else self._silent_frames + 1
        self.active = self._silent_frames < _RELEASE
        self._loud_frames = max(self._loud_frames - 1, 0)
        self._sunk_frames += 1
        if level_db > self._ceiling_db:
            self._sunk_frames = 0
            count, loudest = self._voice if self._loud_frames else (0, 0.0)
            self._voice = count + 1, max(loudest, level_db - self._ceiling_db)
            self._loud_frames = _hangover(*self._voice)
        self._learn(level_db)
        return speech and self._loud_frames > 0

    def hold(self) -> bool:
        """Go on counting speech as the voice's, if that could have sunk below the ceiling."""
        is_possible = self._voice[1] < _PROMINENCES_DB[-1] and self._sunk_frames < _LONGEST_SUNK
        if self.active and is_possible:
            self._loud_frames = max(self._loud_frames, _HELD)
        return self.active and is_possible

    def establish(self, levels: list[float]) -> None:
        self._peaks.clear()
        for level in levels:
            self._learn(level)
        self.active, self._loud_frames, self._silent_frames = True, 0, 0
        self._sunk_frames = _LONGEST_SUNK

    def rescue(self, turn: Turn) -> Turn | None:
        """The loud middle of a turn that began, and goes on, as quieter speech: the background."""
        levels = turn.levels
        if len(levels) < _LEAD_IN + _LULL + _SYLLABLE or len(levels) % _SYLLABLE:
            return None
        ceiling = max(levels[:_LEAD_IN]) + _MARGIN_DB
        loud = [index for index, level in enumerate(levels) if level > ceiling]
        if (
            len(loud) < _SYLLABLE // 2
            or loud[-1] >= len(levels) - _LULL
            or max(levels) < ceiling + _MARGIN_DB
        ):
            return None
        first, last = (
            loud[0] - PRE_ROLL // FRAME_SAMPLES,
            loud[-1] + _hangover(len(loud), max(levels) - ceiling),
        )
        self.establish(levels[:first] + levels[last:])
        now = turn.end + turn.silence
        end = now - (len(levels) - last) * FRAME_SAMPLES
        middle = Turn(end - (last - loud[0]) * FRAME_SAMPLES, end, now - end)
        for samples in turn.frames[first:last]:
            middle.keep(Moment(samples, True, end))
        return middle

    def _learn(self, level_db: float) -> None:
        self._block.append(level_db)
        if len(self._block) == _BLOCK:
            self._peaks.append(max(self._block))
            self._block = []
            self._ceiling_db = median(self._peaks) + _MARGIN_DB

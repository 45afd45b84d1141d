"""Voice activity detection: WebRTC's detector is the cheap gate, and Silero decides."""

from collections import deque
from collections.abc import Collection

import numpy as np
import webrtcvad

from rtslu.audio.second_opinion import SecondOpinion
from rtslu.audio.silero import REPLAY_FRAMES, Silero
from rtslu.audio.sources import SAMPLE_RATE, Samples

GATE_SAMPLES = 480  # The longest frame that WebRTC takes.
START_PROBABILITY = 0.5
STOP_PROBABILITY = 0.35
GATE_HOLD_FRAMES = 16


class Vad:
    """Give it every frame of FRAME_SAMPLES, in order."""

    def __init__(self) -> None:
        self._silero, self._second = Silero(), SecondOpinion()
        self.reset()

    def reset(self) -> None:
        self.probability = 0.0
        self._gate = webrtcvad.Vad(0)
        self._speaking = False
        self._open_frames = 0
        self._skipped: deque[Samples] = deque(maxlen=REPLAY_FRAMES)
        self._silero.reset()
        self._second.reset()

    def forget(self) -> None:
        """A frame was left out. Unlike `reset`, this costs nothing when it is called for each of many."""
        if self._skipped or self._open_frames or self._speaking:
            self.reset()

    def is_speech(self, frame: Samples, following: Collection[Samples] = ()) -> bool:
        """Some `following` frames, if they are at hand, give the same answers for less work."""
        pcm = (frame[-GATE_SAMPLES:].clip(-1, 1) * 32767).astype(np.int16)
        if self._gate.is_speech(pcm.tobytes(), SAMPLE_RATE) or self._speaking:
            self._open_frames = GATE_HOLD_FRAMES
        if not self._open_frames:
            self._skipped.append(frame)
            self.probability = 0.0
            return False
        self._open_frames -= 1
        if len(self._skipped) == REPLAY_FRAMES:
            self._silero.reset()
            self._second.reset()
        due = [*self._skipped, frame]
        self._skipped.clear()
        self.probability = max(
            self._silero.chance(due, following), self._second.chance(due, following, self._speaking)
        )
        self._speaking = self.probability >= (STOP_PROBABILITY if self._speaking else START_PROBABILITY)
        return self._speaking

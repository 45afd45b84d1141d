"""Where turns begin, pause and end. Time is counted in samples, so the pace of the input changes nothing."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from rtslu.audio.sources import SAMPLE_RATE, Samples, level_db


def samples_in(milliseconds: float) -> int:
    return round(milliseconds * SAMPLE_RATE / 1000)


MAX_TURN_SECONDS = 20
ONSET = samples_in(96)  # A click is shorter, and a bare "no" is longer.
RESUMPTION = samples_in(64)
PAUSE = samples_in(64)  # The engines hear no more of a lull than this.
# Covers the VAD's late onset. It is also all that is kept of the rest of a long pause.
PRE_ROLL = samples_in(480)
_LEAST_LEAD = samples_in(256)  # Before that, silence is left out: it costs the engines as much as speech.
_FLAT_DB = 6  # Above the quietest frame. A word that the VAD has missed is louder.
# Speech that resumes sooner than this joins an undecided turn, whatever the engines would have said.
BREATH = samples_in(320)
_MAX_FAINT = samples_in(96)
_HESITATION = samples_in(160)
TAIL = samples_in(320)  # Of the silence, for a second hearing: the VAD misses quiet endings in noise.


@dataclass(frozen=True, eq=False)
class Moment:
    """One frame of the VAD."""

    samples: Samples
    speech: bool
    end: int  # In samples since the start of the audio.
    faint: bool = False  # The VAD is far from sure.


@dataclass(eq=False)
class Turn:
    start: int  # Of the speech.
    end: int
    silence: int = 0  # Since the end.
    frames: list[Samples] = field(default_factory=list)  # What the engines hear. It only grows.
    levels: list[float] = field(default_factory=list)  # Of each frame.
    length: int = 0
    loudest_db: float = -100.0
    faint: int = 0  # Of the speech's end.
    hesitated: bool = False

    @property
    def lull(self) -> int:
        """The silence, and some of the faint end: noise draws that out, by a different amount each time."""
        return self.silence + min(self.faint, _MAX_FAINT)

    @property
    def paused(self) -> bool:
        return self.silence > 0 and self.lull >= PAUSE

    @property
    def fading(self) -> bool:
        """Whether it seems to be ending. The VAD takes some frames more to be sure."""
        return self.lull > 0 and self.faint <= _MAX_FAINT

    @property
    def last_word(self) -> int:
        """Where that ended. A faint end that is soon over adds no word."""
        return self.end - self.faint if self.faint <= _MAX_FAINT else self.end

    @property
    def too_long(self) -> bool:
        return self.length > MAX_TURN_SECONDS * SAMPLE_RATE

    @property
    def speech(self) -> tuple[float, float]:
        return self.start / SAMPLE_RATE, self.end / SAMPLE_RATE

    @property
    def audio(self) -> Samples:
        return np.concatenate(self.frames)

    def keep(self, moment: Moment) -> None:
        if self.too_long:
            return
        self.frames.append(moment.samples)
        self.length += len(moment.samples)
        self.levels.append(level_db(moment.samples))
        if moment.speech:
            self.loudest_db = max(self.loudest_db, self.levels[-1])


class TurnTaker:
    """Gathers moments into `turn`. Its owner calls `close` when the turn's silence has lasted long enough."""

    def __init__(self) -> None:
        self.turn: Turn | None = None
        self._unused: deque[Moment] = deque()
        self._run = 0  # Samples of unbroken speech.

    def hear(self, moment: Moment) -> None:
        self._unused.append(moment)
        while moment.end - self._unused[0].end >= PRE_ROLL:
            self._unused.popleft()
        self._run = self._run + len(moment.samples) if moment.speech else 0
        if self.turn is None:
            if self._run < ONSET:
                return
            self.turn = Turn(moment.end - self._run, moment.end)
            self._drop_silence(before=self.turn.start - _LEAST_LEAD)
        turn = self.turn
        if not turn.paused or self._run >= RESUMPTION:
            while self._unused:
                turn.keep(self._unused.popleft())
            if moment.speech:
                turn.hesitated |= turn.silence >= _HESITATION
                turn.faint = turn.faint + len(moment.samples) if moment.faint else 0
                turn.end = moment.end
        turn.silence = moment.end - turn.end

    @property
    def may_resume(self) -> bool:
        return self._run > 0

    def keep_tail(self) -> None:
        """Let the engines hear the start of the silence too."""
        while self.turn and self._unused and self._unused[0].end <= self.turn.end + TAIL:
            self.turn.keep(self._unused.popleft())

    def close(self) -> None:
        self.turn = None

    def _drop_silence(self, before: int) -> None:
        ceiling = min(level_db(one.samples) for one in self._unused) + _FLAT_DB
        while self._unused[0].end <= before and level_db(self._unused[0].samples) <= ceiling:
            self._unused.popleft()

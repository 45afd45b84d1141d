"""Where turns begin, pause and end. Time is counted in samples, so the pace of the input changes nothing."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from rtslu.audio.noise import noisiness_of_levels
from rtslu.audio.silence import LONGEST, Stopwatch
from rtslu.audio.silero import FRAME_SAMPLES
from rtslu.audio.sources import SAMPLE_RATE, Samples, level_db


def samples_in(milliseconds: float) -> int:
    return round(milliseconds * SAMPLE_RATE / 1000)


MAX_TURN_SECONDS = 20
ONSET = samples_in(96)  # A click is shorter, and a bare "no" is longer.
RESUMPTION = samples_in(64)
PAUSE = samples_in(64)  # The engines hear no more of a lull than this.
# Covers the VAD's late onset. Unless a turn is drowned, it is all that is kept of the rest of a long pause.
PRE_ROLL = samples_in(480)
_LEAST_LEAD = samples_in(256)  # Before that, silence is left out: it costs the engines as much as speech.
_FLAT_DB = 6  # Above the quietest frame. A word that the VAD has missed is louder.
# Speech that resumes sooner than this joins an undecided turn, whatever the engines would have said.
BREATH = samples_in(320)
_SURE = 0.7  # Speech with a lower chance is faint.
_MAX_FAINT, _MAX_COVERED = samples_in(96), samples_in(192)
# The stopwatch's chances: to ask the engines, and to count frames as silence.
_MAY_BE_SILENT, IS_SILENT = 0.3, 0.55
_LEEWAY = samples_in(160)  # How far it may overrule the VAD, either way.
_HESITATION = samples_in(160)
TAIL = samples_in(320)  # Of the silence, for a second hearing: the VAD misses quiet endings in noise.
_DROWNED = 0.95  # Noisiness.
_DROWNED_LEAD, _DROWNED_TAIL = samples_in(1024), samples_in(512)
_DROWNED_PAUSE = samples_in(2400)  # The longest wait, and a hearing.
_LAST_PIECE = samples_in(160)  # The model tells only when a word's last piece begins.


@dataclass(frozen=True, eq=False)
class Moment:
    """One frame of the VAD."""

    samples: Samples
    speech: bool
    end: int  # In samples since the start of the audio.
    chance: float = 1.0  # Of speech.


@dataclass(eq=False)
class Turn:
    start: int  # Of the speech.
    end: int
    silence: int = 0  # Since the end.
    frames: list[Samples] = field(default_factory=list)  # What the engines hear. It only grows.
    levels: list[float] = field(default_factory=list)  # Of each frame.
    length: int = 0  # Without any lead.
    loudest_db: float = -100.0
    faint: int = 0  # Of the speech's end.
    covered: int = 0  # Of the speech's end, which the stopwatch takes for noise.
    timed: int | None = None  # The silence, by the stopwatch.
    hesitated: bool = False
    kept_until: int = 0  # The end of the frames.
    lead: list[Samples] = field(default_factory=list)  # What came before the frames.
    may_drown: bool = True
    _noisiness: tuple[int, float] = 0, 0.0  # With the number of levels that it was measured on.

    @property
    def is_drowned(self) -> bool:
        """In so much noise the VAD loses quiet words, which the neural engine can still hear."""
        if self.may_drown and self._noisiness[0] != len(self.levels):
            self._noisiness = len(self.levels), noisiness_of_levels(self.levels)
        return self._noisiness[1] >= _DROWNED

    @property
    def has_tail(self) -> bool:
        """Whether the silence has lasted long enough for a second hearing."""
        return self.silence >= self.tail

    @property
    def tail(self) -> int:
        return _DROWNED_TAIL if self.is_drowned else TAIL

    @property
    def lull(self) -> int:
        """The silence, and some of the faint end: noise draws that out, by a different amount each time."""
        return self.silence + min(self.faint, _MAX_FAINT)

    def has_waited(self, wait: int) -> bool:
        if self.timed is None or not 0 < wait <= LONGEST * FRAME_SAMPLES:
            return self.lull >= wait
        return min(max(self.timed, self.lull - _LEEWAY), self.lull + _LEEWAY) >= wait

    @property
    def paused(self) -> bool:
        return self.silence > 0 and self.lull >= PAUSE

    @property
    def fading(self) -> bool:
        """Whether it seems to be ending. The VAD takes some frames more to be sure."""
        return (self.lull > 0 and self.faint <= _MAX_FAINT) or 0 < self.covered <= _MAX_COVERED

    @property
    def last_word(self) -> int:
        """Where that ended. A faint or covered end that is soon over adds no word."""
        ends = (self.faint, _MAX_FAINT), (self.covered, _MAX_COVERED)
        return self.end - max((length for length, limit in ends if length <= limit), default=0)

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
        self.kept_until = moment.end
        self.levels.append(level_db(moment.samples))
        if moment.speech:
            self.loudest_db = max(self.loudest_db, self.levels[-1])

    def keep_lead(self) -> bool:
        """If it is drowned, `frames` becomes a new list that begins earlier."""
        if not (self.lead and self.is_drowned):
            return False
        self.levels[:0] = map(level_db, self.lead)
        self.frames, self.lead = [*self.lead, *self.frames], []
        return True

    def run_on(self, trailing_seconds: float) -> bool:
        """Move the end past a word that began so long before the end of the frames, if the VAD missed it."""
        began = self.kept_until - trailing_seconds * SAMPLE_RATE
        if min(began, self.kept_until - PAUSE) <= self.end:
            return False
        now, end = self.end + self.silence, min(round(began) + _LAST_PIECE, self.kept_until - PAUSE)
        self.end, self.silence, self.faint, self.covered = end, now - end, 0, 0
        self.timed = None  # The stopwatch may have missed that word too.
        return True


class TurnTaker:
    """Gathers moments into `turn`. Its owner calls `close` when the turn's silence has lasted long enough."""

    def __init__(self, is_recording: bool = False) -> None:
        """A recording's end is known, and its fresh VAD misses less in noise."""
        self.turn: Turn | None = None
        self._unused: deque[Moment] = deque()
        self._earlier: deque[Samples] = deque(maxlen=_DROWNED_LEAD // FRAME_SAMPLES)
        self._stopwatch = None if is_recording else Stopwatch()
        self._run = 0  # Samples of unbroken speech.

    def hear(self, moment: Moment) -> None:
        self._unused.append(moment)
        if moment.end - self._unused[0].end >= PRE_ROLL:
            reach = _DROWNED_PAUSE if self.turn and self.turn.is_drowned else PRE_ROLL
            while moment.end - self._unused[0].end >= reach:
                self._earlier.append(self._unused.popleft().samples)
        self._run = self._run + len(moment.samples) if moment.speech else 0
        untimed = [moment]
        if self.turn is None:
            if self._run < ONSET:
                return
            self.turn = Turn(moment.end - self._run, moment.end, may_drown=self._stopwatch is not None)
            self._drop_silence(before=self.turn.start - _LEAST_LEAD)
            self.turn.lead = list(self._earlier)
            untimed = list(self._unused)
            if self._stopwatch:
                self._stopwatch.reset()
        turn = self.turn
        is_covered = self._time(turn, untimed)
        if not turn.paused or self._run >= RESUMPTION:
            while self._unused:
                turn.keep(self._unused.popleft())
            if moment.speech:
                turn.hesitated |= turn.silence >= _HESITATION
                turn.faint = turn.faint + len(moment.samples) if moment.chance < _SURE else 0
                turn.covered = turn.covered + len(moment.samples) if is_covered else 0
                turn.end = moment.end
        turn.silence = moment.end - turn.end

    @property
    def may_resume(self) -> bool:
        return self._run > 0

    def keep_tail(self) -> None:
        """Let the engines hear the start of the silence too."""
        if turn := self.turn:
            until = turn.end + turn.tail
            while self._unused and self._unused[0].end <= until:
                turn.keep(self._unused.popleft())

    def close(self) -> None:
        self.turn = None
        self._earlier.clear()

    def _time(self, turn: Turn, moments: list[Moment]) -> bool:
        """Whether the last is covered. The engines hear only the first, so the rest must be surer."""
        if not self._stopwatch:
            return False
        chances = self._stopwatch.hear([one.samples for one in moments], [one.chance for one in moments])
        timed = FRAME_SAMPLES * int(np.count_nonzero(chances > IS_SILENT))
        if turn.timed is not None or moments[-1].speech:
            turn.timed = timed
        is_silent = timed >= turn.covered if turn.covered else bool(chances[0] > _MAY_BE_SILENT)
        return moments[-1].speech and is_silent and not turn.is_drowned

    def _drop_silence(self, before: int) -> None:
        ceiling = min(level_db(one.samples) for one in self._unused) + _FLAT_DB
        while self._unused[0].end <= before and level_db(self._unused[0].samples) <= ceiling:
            self._earlier.append(self._unused.popleft().samples)

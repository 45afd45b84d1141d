"""A recording as one turn."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rtslu.audio.silero import FRAME_SAMPLES
from rtslu.audio.sources import SAMPLE_RATE, Samples
from rtslu.audio.vad import Vad
from rtslu.frames import Reason
from rtslu.pipeline.turns import TAIL, Moment, TurnTaker

MAX_CLIP_SECONDS = 600
_AHEAD_FRAMES = 24


@dataclass(frozen=True, eq=False)
class Clip:
    audio: Samples
    speech: tuple[float, float]  # Seconds into the recording.
    level_db: int


def moments(samples: Samples, vad: Vad | None = None) -> Iterator[Moment]:
    """As a fresh VAD hears a recording."""
    vad = vad or Vad()
    vad.reset()
    frames = np.pad(samples, (0, -len(samples) % FRAME_SAMPLES)).reshape(-1, FRAME_SAMPLES)
    for count, frame in enumerate(frames, 1):
        is_speech = vad.is_speech(frame, frames[count : count + _AHEAD_FRAMES])
        yield Moment(frame, is_speech, count * FRAME_SAMPLES, vad.probability)


def cut_turn(samples: Samples, vad: Vad | None = None, with_tail: bool = True) -> Clip | Reason:
    """What the engines would hear of a recording whose pauses never end the turn, or why there is nothing."""
    if len(samples) > MAX_CLIP_SECONDS * SAMPLE_RATE:
        return "too-long"
    taker = TurnTaker(is_recording=True)
    for moment in moments(samples, vad):
        taker.hear(moment)
        if taker.turn and taker.turn.too_long:
            return "too-long"
        if taker.turn and taker.turn.silence == TAIL and with_tail:
            taker.keep_tail()
    if with_tail:
        taker.keep_tail()
    turn = taker.turn
    return Clip(turn.audio, turn.speech, round(turn.loudest_db)) if turn else "no-speech"

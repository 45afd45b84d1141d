"""What a turn keeps of the audio before its speech."""

import numpy as np
import pytest

from rtslu.audio.silero import FRAME_SAMPLES
from rtslu.pipeline.turns import Moment, TurnTaker


@pytest.mark.parametrize(("missed_word_at", "lead_ms"), [(None, 256), (20, 320), (18, 384), (10, 256)])
def test_silence_before_the_speech_is_left_out_but_not_a_word_that_the_vad_missed(missed_word_at, lead_ms):
    taker, onset = TurnTaker(), 30
    for at in range(onset + 3):
        samples = np.full(FRAME_SAMPLES, 0.1 if at >= onset or at == missed_word_at else 0.001, np.float32)
        taker.hear(Moment(samples, at >= onset, (at + 1) * FRAME_SAMPLES))
    assert 32 * (len(taker.turn.frames) - 3) == lead_ms

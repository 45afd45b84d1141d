"""What a turn keeps of the audio around its speech, and where that ends."""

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


def taker_after(*stretches):
    """Each stretch is a count of frames, their amplitude and the VAD's verdict."""
    taker = TurnTaker()
    frames = [(amplitude, speech) for count, amplitude, speech in stretches for _ in range(count)]
    for count, (amplitude, speech) in enumerate(frames, 1):
        samples = np.resize(amplitude, FRAME_SAMPLES).astype(np.float32)
        taker.hear(Moment(samples, speech, count * FRAME_SAMPLES))
    return taker


@pytest.mark.parametrize(("noise", "lead", "pause", "tail"), [(0.001, 8, 15, 10), (0.05, 40, 30, 16)])
def test_in_loud_noise_a_turn_keeps_more_of_what_the_vad_calls_silence(noise, lead, pause, tail):
    speech = 20, 0.1, True
    taker = taker_after((60, noise, False), speech, (30, noise, False), speech, (16, noise, False))
    taker.keep_tail()
    taker.turn.keep_lead()
    assert len(taker.turn.frames) == len(taker.turn.levels) == lead + 20 + pause + 20 + tail


@pytest.mark.parametrize(("trailing", "moved_ms"), [(np.inf, 0), (0.6, 0), (0.4, 272), (0.0, 448)])
def test_a_word_heard_in_the_silence_moves_the_end(trailing, moved_ms):
    taker = taker_after((20, 0.05, False), (20, 0.1, True), (20, 0.05, False))
    taker.keep_tail()
    assert taker.turn.run_on(trailing) == bool(moved_ms)
    assert taker.turn.end == 40 * FRAME_SAMPLES + 16 * moved_ms
    taker.hear(Moment(np.full(FRAME_SAMPLES, 0.05, np.float32), False, 61 * FRAME_SAMPLES))
    assert (taker.turn.timed is None) == bool(moved_ms)
    assert taker.turn.paused and taker.turn.end + taker.turn.silence == 61 * FRAME_SAMPLES

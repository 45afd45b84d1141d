"""The timing of a turn's silence, on synthetic speech."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtslu.audio.silence import LONGEST, Stopwatch
from rtslu.audio.silero import FRAME_SAMPLES
from rtslu.pipeline.clips import moments
from rtslu.pipeline.turns import Moment, Turn, TurnTaker, samples_in
from scripts.speech import noise, voices

SENTENCES = "go to the loading dock", "open the window", "what time is it", "turn off the lights"
WAIT = samples_in(448)


def states(text, seed, is_recording=False):
    """The turn at each frame, by the samples since the speech ended. The model has not met this voice."""
    speech = voices.speak(text, "cori", pad=1)
    audio, end = noise.mix(speech, noise.babble(20), 18, seed), len(speech) - samples_in(1000)
    taker = TurnTaker(is_recording)
    for moment in moments(audio):
        taker.hear(moment)
        if taker.turn:
            yield moment.end - end, replace(taker.turn)


def test_in_noise_a_wait_ends_nearer_to_its_true_time_than_by_the_vad():
    def error(is_recording):
        turns = (states(text, seed, is_recording) for text in SENTENCES for seed in range(6))
        ends = (next((at for at, turn in one if at > 0 and turn.has_waited(WAIT)), 2 * WAIT) for one in turns)
        return np.mean([abs(at - WAIT) for at in ends])

    assert error(is_recording=False) < min(error(is_recording=True), samples_in(96))


def test_speech_fades_before_the_vad_notices_but_not_in_a_recording():
    def early(is_recording):
        turns = (
            turn for text in SENTENCES for seed in range(3) for _, turn in states(text, seed, is_recording)
        )
        return sum(turn.fading and not turn.lull for turn in turns)

    assert early(is_recording=False) > early(is_recording=True) == 0


@pytest.mark.parametrize(("covered_ms", "is_fading"), [(0, False), (32, True), (192, True), (224, False)])
def test_a_sound_that_goes_on_is_speech_whatever_the_stopwatch_says(covered_ms, is_fading):
    turn = Turn(0, samples_in(1000), covered=samples_in(covered_ms))
    assert turn.fading == is_fading
    assert turn.last_word == samples_in(1000 - covered_ms * is_fading)


@pytest.mark.parametrize(("noise_level", "is_drowned"), [(0.001, False), (0.05, True)])
def test_the_stopwatch_covers_nothing_in_a_drowned_turn(monkeypatch, noise_level, is_drowned):
    monkeypatch.setattr(Stopwatch, "hear", lambda *_: np.ones(LONGEST))
    taker = TurnTaker()
    for count, level in enumerate([noise_level] * 20 + [0.1] * 6, 1):
        taker.hear(Moment(np.full(FRAME_SAMPLES, level, np.float32), count > 20, count * FRAME_SAMPLES))
    assert taker.turn.is_drowned == is_drowned == (taker.turn.covered == 0)


@pytest.mark.parametrize(
    ("vad_ms", "timed_ms", "wait_ms", "has_waited"),
    [
        (320, 448, 448, True),
        (256, 448, 448, False),
        (576, 416, 448, False),
        (608, 0, 448, True),
        (0, 0, 0, True),
        (896, 0, 896, True),
    ],
)
def test_the_stopwatch_overrules_the_vad_only_so_far(vad_ms, timed_ms, wait_ms, has_waited):
    turn = Turn(0, 0, samples_in(vad_ms), timed=samples_in(timed_ms))
    assert turn.has_waited(samples_in(wait_ms)) == has_waited


@given(st.integers(1, 19), st.sampled_from([0.0, 0.001, 1.0]))
def test_frames_give_the_same_chances_together_and_apart(first, gain):
    frames = list(gain * noise.pink(0.64).reshape(-1, FRAME_SAMPLES))
    chances, apart = np.linspace(1, 0, len(frames)), Stopwatch()
    apart.hear(frames[:first], chances[:first])
    together = Stopwatch().hear(frames, chances)
    assert apart.hear(frames[first:], chances[first:]) == pytest.approx(together, abs=1e-3)

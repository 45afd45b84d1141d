"""Speech in a noise that goes on, with the true length of the silence at each frame."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import soxr
from numpy.typing import NDArray
from scipy.ndimage import binary_closing, binary_opening
from scipy.signal import lfilter

from rtslu.audio.files import read_audio
from rtslu.audio.silence import Features
from rtslu.audio.silero import FRAME_SAMPLES
from rtslu.audio.sources import SAMPLE_RATE, Samples
from rtslu.corpus import read_corpus
from rtslu.pipeline.clips import moments
from rtslu.pipeline.turns import samples_in
from scripts.speech import noise, voices

_STEP = samples_in(8)
_SHORTEST_SOUND, _SHORTEST_PAUSE, _MARGIN = 3, 12, 12  # In steps. A stop's closure is no pause.
_BELOW_PEAK_DB, _ABOVE_FLOOR_DB = 36, 10
_SENTENCES, _LONE_WORDS = 120, 200
_TURNS_PER_SCENE = 6
_LEAD_FRAMES = 4, 14
_SILENT_FRAMES = 28  # Of each turn's end that are learned from.


class Clip(NamedTuple):
    samples: Samples
    is_speech: NDArray[np.bool_]  # For each sample.


class Case(NamedTuple):
    """A turn."""

    features: NDArray[np.float32]
    silences: NDArray[np.float32]  # In frames.


def corpora(data: Path) -> list[list[Clip]]:
    recorded = [list(read_corpus(data / name / "train.jsonl")) for name in ("barista", "an4")]
    texts = [one.text for one in read_corpus(data / "snips" / "train.jsonl.gz")]
    random = Random(0)
    words = sorted(
        {word for text in texts for word in text.lower().split() if word.isascii() and word.isalpha()}
    )
    said = [*random.sample(texts, _SENTENCES), *random.sample(words, _LONE_WORDS)]
    spoken = [voices.speak(text, random.choice(["ljspeech", "john"])) for text in said]
    labelled = [[_labelled(read_audio(one.audio), one.speech) for one in corpus] for corpus in recorded]
    return [*labelled, [_labelled(samples, None) for samples in spoken]]


def _labelled(samples: Samples, speech: tuple[float, float] | None) -> Clip:
    """By the clean audio's level, and the corpus's own times if it has any."""
    steps = _tilted(samples, 0.7)[: len(samples) // _STEP * _STEP].reshape(-1, _STEP)
    levels = 10 * np.log10(np.convolve(np.square(steps).mean(axis=1), np.ones(3), "same") + 1e-12)
    floor, peak = np.percentile(levels, (10, 99))
    is_loud = levels > max(peak - _BELOW_PEAK_DB, floor + _ABOVE_FLOOR_DB)
    is_speech = binary_opening(is_loud, np.ones(_SHORTEST_SOUND))
    if speech:
        start, end = (round(edge * SAMPLE_RATE / _STEP) for edge in speech)
        is_speech[:start] = is_speech[end:] = False
        is_speech[end - _SHORTEST_SOUND : end] = True
    is_speech |= binary_closing(is_speech, np.ones(_SHORTEST_PAUSE))
    first, last = np.flatnonzero(is_speech)[[0, -1]]
    kept = slice(max(first - _MARGIN, 0) * _STEP, min(last + 2 * _MARGIN, len(steps)) * _STEP)
    return Clip(samples[kept], is_speech.repeat(_STEP)[kept])


def scene(clips: Sequence[Clip], sound: Samples, level: float, random: Random, is_varied: bool) -> list[Case]:
    """One VAD hears all its turns, since a fresh one is sharper than a daemon's."""
    parts, starts = [_quiet(random.uniform(0.5, 4))], []
    for _ in range(_TURNS_PER_SCENE):
        starts.append(sum(len(one.samples) for one in parts))
        parts.append(_levelled(random.choice(clips), random, is_varied))
        while is_varied and random.random() < 0.3:  # Few recordings have a long pause of their own.
            parts += [_quiet(random.uniform(0, 0.4)), _levelled(random.choice(clips), random, is_varied)]
        parts.append(_quiet(random.uniform(1.5, 2.5)))
    samples, is_speech = map(np.concatenate, zip(*parts, strict=True))
    seed = random.getrandbits(32)
    if is_varied and random.random() < 0.2:
        wet = noise.reverberate(samples, random.uniform(0.15, 0.6), random.uniform(0, 12), seed)
        samples = wet[: len(samples)]
    bed = noise.random_stretch(sound, 2 * len(samples), seed)
    bed = (_varied(bed, random.uniform(0.75, 1.3), random) if is_varied else bed)[: len(samples)]
    # As loud as in a clip of the benchmarks, which is too short for most of the noise's rare peaks.
    usual = np.median([noise.loudest_frame(one) for one in np.array_split(bed, _TURNS_PER_SCENE)])
    samples = samples + bed * (noise.loudest_frame(samples) / usual) ** 0.5 / 10 ** (level / 20)
    samples *= 10 ** random.uniform(-1.2, 0) / np.abs(samples).max()
    return _cases(Clip(samples.astype(np.float32), is_speech), starts, random)


def _cases(whole: Clip, starts: list[int], random: Random) -> list[Case]:
    heard = list(moments(whole.samples[: len(whole.samples) // FRAME_SAMPLES * FRAME_SAMPLES]))
    frames, chances = [one.samples for one in heard], [one.chance for one in heard]
    places = np.arange(len(whole.samples))
    since = places - np.maximum.accumulate(np.where(whole.is_speech, places, -SAMPLE_RATE))
    silences = (since[FRAME_SAMPLES - 1 :: FRAME_SAMPLES] / FRAME_SAMPLES).astype(np.float32)
    cases = []
    for start, following in zip(starts, [*starts[1:], len(places)], strict=True):
        first, last = start + np.flatnonzero(whole.is_speech[start:following])[[0, -1]]
        end = last // FRAME_SAMPLES + _SILENT_FRAMES
        own = slice(max(first // FRAME_SAMPLES - random.randint(*_LEAD_FRAMES), 0), end)
        cases.append(Case(Features().rows(frames[own], chances[own]), silences[own]))
    return cases


def _quiet(seconds: float) -> Clip:
    samples = voices.silence(seconds)
    return Clip(samples, samples > 0)


def _levelled(clip: Clip, random: Random, is_varied: bool) -> Clip:
    speed = random.uniform(0.85, 1.18) if is_varied else 1
    samples = _varied(clip.samples, speed, random) if is_varied else clip.samples
    gain = (random.uniform(0.7, 1) if is_varied else 1) / noise.loudest_frame(samples) ** 0.5
    return Clip(
        gain * samples, clip.is_speech.take((speed * np.arange(len(samples))).astype(int), mode="clip")
    )


def _varied(samples: Samples, speed: float, random: Random) -> Samples:
    return _tilted(soxr.resample(samples, speed, 1, "QQ"), random.uniform(-0.8, 0.8))


def _tilted(samples: Samples, treble: float) -> Samples:
    return lfilter([1, -treble], 1, samples).astype(np.float32)

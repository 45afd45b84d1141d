"""Speech of many kinds. Many units answer to particular words, so it has common and rare ones."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import batched, cycle
from pathlib import Path
from random import Random

import soxr

from rtslu.audio.files import read_audio
from rtslu.audio.sources import Samples
from rtslu.corpus import read_corpus
from rtslu.domain.english.likelihood import log_likelihood
from rtslu.recognize.light.dictionary import read_dictionary
from scripts.benchmark.common import NOISES, recorded_noise
from scripts.speech import noise, voices

_REQUESTS, _RARE_LISTS, _COMMON_WORDS, _LONE_WORDS = 200, 160, 4000, 150
_VOICES = ("ljspeech", "john", "cori", "john", "ljspeech", "espeak:en-gb")
_LEVELS = (0, 6, 12, 18, 30, 60)


def varied_speech(data: Path) -> Iterator[Samples]:
    """Each clip is in a noise at some level, and some are in a room or come through a telephone."""
    random = Random(0)
    recorded = [read_audio(one.audio) for one in list(read_corpus(data / "an4" / "train.jsonl"))[::3]]
    sounds = [recorded_noise(data, name) for name in NOISES] + [make(30, 1) for make in noise.NOISES.values()]
    for seed, samples in enumerate([*_spoken(_texts(data, random), random), *recorded]):
        if random.random() < 0.2:
            samples = noise.reverberate(samples, random.uniform(0.2, 0.8), random.uniform(-3, 9), seed)
        samples = noise.mix(samples, random.choice(sounds), random.choice(_LEVELS), seed)
        yield soxr.resample(soxr.resample(samples, 2, 1), 1, 2) if random.random() < 0.1 else samples


def _texts(data: Path, random: Random) -> list[str]:
    requests = [one.text for one in read_corpus(data / "snips" / "train.jsonl.gz")]
    words = sorted({word for word, _ in read_dictionary() if word.isalpha()})
    # Between unknown words, a word's likelihood is its frequency.
    common = sorted(words, key=lambda word: -log_likelihood(("?", word, "?")))[:_COMMON_WORDS]
    return [
        *random.sample(requests, _REQUESTS),
        *(" ".join(random.sample(words, 6)) for _ in range(_RARE_LISTS)),
        *map(" ".join, batched(random.sample(common, len(common)), 8, strict=True)),
        *random.sample(common[:1000], _LONE_WORDS),
    ]


def _spoken(texts: list[str], random: Random) -> list[Samples]:
    with ProcessPoolExecutor() as pool:
        spoken = list(pool.map(voices.speak, texts, cycle(_VOICES)))
    # As if from longer and shorter throats, since there are few voices.
    return [soxr.resample(one, random.uniform(0.85, 1.2), 1) for one in spoken]

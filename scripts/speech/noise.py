"""Mixing noise into speech, synthetic noises, and reverberation. All of it is seeded."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rtslu.audio.sources import SAMPLE_RATE, Samples
from scripts.speech.voices import PIPER_VOICES, speak

LEVEL_FRAME = 2048
NOISE_RMS = 0.05
BABBLE_TALKERS = 8
BABBLE_SENTENCES = (
    "My sister says that the roof has been leaking ever since the storm last winter",
    "Nobody expected the match to last so long, and half of the crowd had already gone home",
    "He planted beans along the fence, although the soil there is mostly clay",
)


def mix(speech: Samples, noise: Samples, snr_db: float, seed: int = 0) -> Samples:
    """Add a random stretch of noise, with its loudest frame `snr_db` below the speech's loudest frame."""
    stretch = random_stretch(noise, len(speech), seed)
    gain = np.sqrt(loudest_frame(speech) / loudest_frame(stretch) / 10 ** (snr_db / 10))
    mixed = speech + gain * stretch
    return (mixed / max(1.0, np.abs(mixed).max())).astype(np.float32)


def random_stretch(noise: Samples, length: int, seed: int = 0) -> Samples:
    """A noise shorter than `length` repeats."""
    starts = len(noise) - length + 1 if len(noise) >= length else len(noise)
    start = np.random.default_rng(seed).integers(starts)
    return noise.take(np.arange(start, start + length), mode="wrap")


def loudest_frame(samples: Samples) -> float:
    """The greatest energy among consecutive whole frames."""
    size = min(LEVEL_FRAME, len(samples))
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    return float(np.square(frames, dtype=np.float64).sum(axis=1).max())


def pink(seconds: float, seed: int = 0) -> Samples:
    spectrum = np.fft.rfft(np.random.default_rng(seed).standard_normal(round(seconds * SAMPLE_RATE)))
    hertz = np.arange(len(spectrum)) / seconds
    shaped = spectrum * (hertz >= 20) / np.sqrt(np.maximum(hertz, 20))
    return _levelled(np.fft.irfft(shaped, round(seconds * SAMPLE_RATE)))


def hum(seconds: float, seed: int = 0) -> Samples:
    """Mains hum, with a little hiss."""
    rng = np.random.default_rng(seed)
    hertz = np.full(round(seconds * SAMPLE_RATE), rng.choice([50.0, 60.0]))
    return _levelled(_harmonics(hertz, 12, rng) + 0.05 * pink(seconds, seed))


def motor(seconds: float, seed: int = 0) -> Samples:
    """A drive whose speed wanders, with gear noise."""
    rng = np.random.default_rng(seed)
    time = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    hertz = rng.uniform(80, 200) * (1 + 0.08 * np.sin(2 * np.pi * rng.uniform(0.1, 0.4) * time))
    return _levelled(_harmonics(hertz, 30, rng) + 0.6 * pink(seconds, seed))


def babble(seconds: float, seed: int = 0) -> Samples:
    """Several synthetic voices at once."""
    talk = np.concatenate(
        [speak(text, voice, pad=0.1) for text in BABBLE_SENTENCES for voice in PIPER_VOICES]
    )
    starts = np.random.default_rng(seed).integers(len(talk), size=BABBLE_TALKERS)
    span = np.arange(round(seconds * SAMPLE_RATE))
    return _levelled(sum(talk.take(start + span, mode="wrap") for start in starts))


NOISES: dict[str, Callable[[float, int], Samples]] = {
    "pink": pink,
    "hum": hum,
    "motor": motor,
    "babble": babble,
}


def reverberate(samples: Samples, rt60: float = 0.5, direct_db: float = 0.0, seed: int = 0) -> Samples:
    """A room whose echo dies by 60 dB in `rt60` seconds, with the direct sound `direct_db` above it."""
    from scipy.signal import fftconvolve

    length = round(rt60 * SAMPLE_RATE)
    response = np.random.default_rng(seed).standard_normal(length) * np.logspace(0, -3, length)
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response)
    response[0] = 1.0
    wet = fftconvolve(samples, response)
    return (wet * (np.abs(samples).max() / np.abs(wet).max())).astype(np.float32)


def _harmonics(hertz: NDArray[np.float64], count: int, rng: np.random.Generator) -> Samples:
    phase = 2 * np.pi * np.cumsum(hertz) / SAMPLE_RATE
    orders = range(1, count + 1)
    return _levelled(sum(rng.uniform(0.2, 1) / n * np.sin(n * phase + rng.uniform(0, 7)) for n in orders))


def _levelled(samples: NDArray[np.floating]) -> Samples:
    return (samples * (NOISE_RMS / np.sqrt(np.mean(np.square(samples))))).astype(np.float32)

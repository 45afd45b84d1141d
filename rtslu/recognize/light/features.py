"""Audio to the cepstra that PocketSphinx's English model was trained on.

PocketSphinx can compute them itself, but its running cepstral mean takes several turns to suit a
microphone and carries one turn into the next. Frames are computed one by one, so that how the audio is
chunked cannot change a bit of them.
"""

import numpy as np
from numpy.typing import NDArray

from rtslu.audio.sources import SAMPLE_RATE, Samples

Vector = NDArray[np.float64]

FRAMES_PER_SECOND = 100
CEPSTRA = 13
# The values in the model's feat.params, and PocketSphinx's defaults.
_STEP, _WINDOW, _FFT = SAMPLE_RATE // FRAMES_PER_SECOND, 410, 512
_BANDS, _LOWEST_HZ, _HIGHEST_HZ = 25, 130, 6800
_PRE_EMPHASIS, _LIFTER = 0.97, 22
_MAX_GAIN = 20
_FULL_SCALE = 32768
_FLOOR = 1e3  # Of a band's power. The model has never heard digital silence.
_HELD_FRAMES = 130


def _mel_filters() -> Vector:
    hertz_per_bin = SAMPLE_RATE / _FFT
    exact = np.geomspace(700 + _LOWEST_HZ, 700 + _HIGHEST_HZ, _BANDS + 2) - 700
    corners = np.round(exact / hertz_per_bin)[:, None] * hertz_per_bin
    low, middle, high = corners[:-2], corners[1:-1], corners[2:]
    hertz = np.arange(_FFT // 2 + 1) * hertz_per_bin
    triangles = np.minimum((hertz - low) / (middle - low), (high - hertz) / (high - middle))
    return np.asarray(triangles.clip(0) * 2 / (high - low))


def _cosines() -> Vector:
    order = np.arange(CEPSTRA)[:, None]
    basis = np.cos(np.pi * order * (np.arange(_BANDS) + 0.5) / _BANDS) * np.sqrt(2 / _BANDS)
    basis[0] /= np.sqrt(2)
    return np.asarray(basis * (1 + _LIFTER / 2 * np.sin(np.pi * order / _LIFTER)))


_HAMMING, _MEL, _COSINES = np.hamming(_WINDOW), _mel_filters(), _cosines()
_NEIGHBOURS = np.abs(np.arange(_BANDS) - np.arange(_BANDS)[:, None]) <= 4
_SMOOTHING = _NEIGHBOURS / _NEIGHBOURS.sum(axis=1, keepdims=True)


def _lower_envelope(envelope: Vector, power: Vector) -> Vector:
    return envelope + np.where(power >= envelope, 0.005, 0.5) * (power - envelope)


class _NoiseSuppressor:
    """The model's own noise removal: spectral subtraction with temporal masking."""

    def __init__(self, first: Vector) -> None:
        self._power = first
        self._noise = self._floor = first / _MAX_GAIN
        self._peak: Vector = np.zeros(_BANDS)

    def apply(self, bands: Vector) -> Vector:
        self._power = 0.7 * self._power + 0.3 * bands
        self._noise = _lower_envelope(self._noise, self._power)
        signal = np.maximum(self._power - self._noise, 1.0)
        self._floor = _lower_envelope(self._floor, signal)
        peak = 0.85 * self._peak
        masked = np.where(signal < 0.85 * peak, 0.2 * peak, signal)
        self._peak = np.maximum(peak, signal)
        gain = np.maximum(masked, self._floor) / self._power
        return np.asarray(bands * (_SMOOTHING @ np.minimum(np.maximum(gain, 1 / _MAX_GAIN), _MAX_GAIN)))


class FrontEnd:
    """One turn's cepstra, before the mean is taken off."""

    def __init__(self) -> None:
        self._pending: Vector = np.zeros(1)  # Pre-emphasis looks one sample back.
        self._suppressor: _NoiseSuppressor | None = None

    def feed(self, samples: Samples) -> list[Vector]:
        audio = np.concatenate([self._pending, np.nan_to_num(samples).clip(-1, 1) * _FULL_SCALE])
        emphasised = audio[1:] - _PRE_EMPHASIS * audio[:-1]
        starts = range(0, len(emphasised) - _WINDOW + 1, _STEP)
        self._pending = audio[len(starts) * _STEP :]
        return [self._cepstrum(emphasised[start : start + _WINDOW]) for start in starts]

    def _cepstrum(self, window: Vector) -> Vector:
        bands = _MEL @ np.abs(np.fft.rfft(window * _HAMMING, _FFT)) ** 2 + _FLOOR
        self._suppressor = self._suppressor or _NoiseSuppressor(bands)
        cepstrum: Vector = _COSINES @ np.log(self._suppressor.apply(bands))
        return cepstrum


class MeanRemover:
    """Takes off the turn's mean so far. The first frames wait until that mean is worth having."""

    def __init__(self) -> None:
        self._total: Vector = np.zeros(CEPSTRA)
        self._count = 0
        self._held: list[Vector] | None = []

    def feed(self, cepstra: list[Vector]) -> list[Vector]:
        ready = []
        for cepstrum in cepstra:
            self._total += cepstrum
            self._count += 1
            if self._held is None:
                ready.append(cepstrum - self._total / self._count)
            else:
                self._held.append(cepstrum)
                ready += self.flush() if len(self._held) == _HELD_FRAMES else []
        return ready

    def flush(self) -> list[Vector]:
        held, self._held = self._held or [], None
        return [cepstrum - self._total / self._count for cepstrum in held]

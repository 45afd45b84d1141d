"""How noisy a turn is, and the turn with its steady noise turned down."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rtslu.audio.sources import Samples

_WINDOW, _HOP = 512, 256
_CLEAR_DB, _DROWNED_DB = 35, 15  # Between a turn's loud frames and its quiet ones.
_NOISE_PERCENTILE, _NOISE_FACTOR = 30, 2.8  # That percentile of a noise's power is 1/2.8 of its mean.
_LEAST_GAIN = 0.3  # Deeper cuts leave artefacts that the model has never heard.


def noisiness(samples: Samples) -> float:
    """From 0 to 1."""
    frames = samples[: len(samples) // _WINDOW * _WINDOW].reshape(-1, _WINDOW)
    if not len(frames):
        return 0.0
    quiet, loud = np.percentile(10 * np.log10(np.square(frames).mean(axis=1) + 1e-10), (15, 95))
    return float(np.interp(loud - quiet, (_DROWNED_DB, _CLEAR_DB), (1, 0)))


def denoised(samples: Samples) -> Samples:
    """By spectral subtraction. The length and timing stay."""
    taper = np.sqrt(np.hanning(_WINDOW + 1)[:-1])
    padded = np.pad(samples, (_HOP, _HOP + -len(samples) % _HOP))
    spectra = np.fft.rfft(sliding_window_view(padded, _WINDOW)[::_HOP] * taper)
    power = np.abs(spectra) ** 2
    smooth = sliding_window_view(np.pad(power, 1, "edge"), (3, 3)).mean(axis=(2, 3))
    noise = _NOISE_FACTOR * np.percentile(power, _NOISE_PERCENTILE, axis=0)
    frames = np.fft.irfft(spectra * np.sqrt(np.maximum(1 - noise / (smooth + 1e-12), _LEAST_GAIN**2))) * taper
    return np.asarray(frames[:-1, _HOP:] + frames[1:, :_HOP], np.float32).ravel()[: len(samples)]

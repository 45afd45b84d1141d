"""Synthetic speech. The same arguments give the same samples."""

import functools
import hashlib
import io
import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from rtslu.audio.files import read_audio
from rtslu.audio.sources import SAMPLE_RATE, Samples
from rtslu.recognize.neural import acoustic
from rtslu.storage import atomic_path, cache_dir

PIPER_VOICES = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
ESPEAK = "espeak"  # Or "espeak:NAME", with any of espeak-ng's voices.
KOKORO = "kokoro:"  # Then the path of one of its Spanish voice files.
_KOKORO_MODEL, _KOKORO_RATE = "onnx-community/Kokoro-82M-v1.0-ONNX", 24_000
DEFAULT_VOICE = "ljspeech"
ESPEAK_WORDS_PER_MINUTE = 150
PEAK = 0.5
AUDIBLE = 0.01 * PEAK
CACHE_VERSION = 1


def speak(text: str, voice: str = DEFAULT_VOICE, speed: float = 1.0, pad: float = 0.3) -> Samples:
    """`text` with `pad` seconds of zeros before its first sound and after its last."""
    key = hashlib.sha256(repr((CACHE_VERSION, text, voice, float(speed))).encode()).hexdigest()
    path = cache_dir() / "speech" / f"{key[:32]}.flac"
    if not path.exists():
        synthesize = _piper if voice in PIPER_VOICES else _kokoro if voice.startswith(KOKORO) else _espeak
        samples, rate = synthesize(text, voice, speed)
        with atomic_path(path) as draft:
            write_audio(draft, _trim(soxr.resample(samples, rate, SAMPLE_RATE)))
    return np.concatenate([silence(pad), read_audio(path), silence(pad)])


def silence(seconds: float) -> Samples:
    return np.zeros(round(seconds * SAMPLE_RATE), np.float32)


def to_pcm(samples: Samples) -> bytes:
    """Raw s16le, as `--input -` takes it."""
    return acoustic.to_pcm(samples).tobytes()


def write_audio(path: Path, samples: Samples, rate: int = SAMPLE_RATE) -> Path:
    """Write 16 kHz samples at `rate`, in the format that the name's ending gives."""
    soundfile.write(path, samples if rate == SAMPLE_RATE else soxr.resample(samples, SAMPLE_RATE, rate), rate)
    return path


def _trim(samples: Samples) -> Samples:
    scaled = samples * (PEAK / np.abs(samples).max())
    audible = np.flatnonzero(np.abs(scaled) > AUDIBLE)
    return scaled[audible[0] : audible[-1] + 1]


def _piper(text: str, voice: str, speed: float) -> tuple[Samples, int]:
    from piper_tts import SynthesisConfig

    model = _load_piper(voice)
    # Piper's two noise inputs are its only randomness.
    config = SynthesisConfig(length_scale=1 / speed, noise_scale=0.0, noise_w_scale=0.0)
    # The voices were trained on whole sentences, and swallow the end of one that has no stop.
    sentence = text if text.endswith((".", "?", "!", ",")) else f"{text}."
    parts = [part.audio_float_array for part in model.synthesize(sentence, config)]
    return np.concatenate(parts), model.config.sample_rate


@functools.cache
def _load_piper(voice: str) -> Any:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper_tts import PiperConfig, PiperVoice

    model, config = (
        hf_hub_download("rhasspy/piper-voices", PIPER_VOICES[voice] + end) for end in ("", ".json")
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return PiperVoice(session, PiperConfig.from_dict(json.loads(Path(config).read_bytes())))


def _kokoro(text: str, voice: str, speed: float) -> tuple[Samples, int]:
    session, numbers, phonemizer = _load_kokoro()
    sounds = [numbers[one] for part in phonemizer.phonemize("es", f"{text}.") for one in part]
    # A voice has one style for each length of sentence.
    style = np.fromfile(voice.removeprefix(KOKORO), np.float32).reshape(-1, 1, 256)[len(sounds)]
    inputs = {"input_ids": np.array([[0, *sounds, 0]]), "style": style, "speed": np.float32([speed])}
    return session.run(None, inputs)[0].ravel(), _KOKORO_RATE


@functools.cache
def _load_kokoro() -> tuple[Any, dict[str, int], Any]:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper_tts.phonemize_espeak import EspeakPhonemizer

    model, tokenizer = (
        hf_hub_download(_KOKORO_MODEL, name) for name in ("onnx/model.onnx", "tokenizer.json")
    )
    numbers = json.loads(Path(tokenizer).read_bytes())["model"]["vocab"]
    return onnxruntime.InferenceSession(model), numbers, EspeakPhonemizer()


def _espeak(text: str, voice: str, speed: float) -> tuple[Samples, int]:
    family, _, name = voice.partition(":")
    if family != ESPEAK:
        raise ValueError(f"unknown voice {voice!r}: use {', '.join(PIPER_VOICES)} or {ESPEAK}")
    command = ["espeak-ng", "--stdout", "-v", name or "en-us", "-s", f"{ESPEAK_WORDS_PER_MINUTE * speed:.0f}"]
    wav = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    samples, rate = soundfile.read(io.BytesIO(wav), dtype="float32")
    return samples, rate

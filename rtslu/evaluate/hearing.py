"""The jobs that decode a corpus. A joblib worker keeps its engines from one to the next."""

import pickle
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rtslu.audio.sources import Samples
from rtslu.audio.vad import Vad
from rtslu.audio.variations import Variation
from rtslu.frames import Context, Reason
from rtslu.hypotheses import Recognition
from rtslu.pipeline.clips import cut_turn
from rtslu.pipeline.options import Options
from rtslu.recognize.engine import LIGHT_MODEL, Engine, Setup
from rtslu.recognize.light.engine import LightEngine
from rtslu.recognize.light.mixtures import Mixtures, shipped_mixtures
from rtslu.recognize.light.pronounce import pronounce, say_words
from rtslu.recognize.light.statistics import Scorer, Spoken, cepstra_of
from rtslu.recognize.neural.acoustic import AcousticModel, ModelCard, from_pcm, to_pcm
from rtslu.recognize.neural.models import open_model, prepare_model
from rtslu.recognize.neural.searches import Searches
from rtslu.recognize.whisper.store import ensure_whisper

_ONE_AT_A_TIME = threading.Lock()  # A Dask worker may have several threads.


@dataclass(frozen=True, eq=False)
class Sound:
    """A recording, and what has been worked out about it that no domain changes."""

    samples: Samples
    is_cut: bool = False
    passes: dict[str, NDArray[np.float16]] = field(default_factory=dict)  # By the neural model's identity.


class Order(NamedTuple):
    setup: bytes  # Pickled once, for all its jobs. Empty for only the neural pass.
    engines: tuple[str, ...]
    options: Options
    weighs: bool = False  # Whether to give the likelihood too.
    variation: Variation | None = None


class Heard(NamedTuple):
    recognitions: tuple[Recognition, ...] = ()
    reason: Reason | None = None  # Why there are none.
    likelihood: float | None = None  # For each frame, of the words that it heard.


def hear(order: Order, sounds: Sequence[tuple[Sound, Context]]) -> list[tuple[Heard, Sound]]:
    with _ONE_AT_A_TIME:
        return [_hear(order, sound, context) for sound, context in sounds]


def _hear(order: Order, sound: Sound, context: Context) -> tuple[Heard, Sound]:
    clip = None if sound.is_cut else cut_turn(sound.samples, _vad())
    if isinstance(clip, str):
        return Heard(reason=clip), sound
    audio, passes = from_pcm(to_pcm(clip.audio if clip else sound.samples)), dict(sound.passes)
    if order.variation:  # What is worked out about it is not kept.
        varied = Sound(order.variation(audio), is_cut=True)
        return _hear(order._replace(variation=None), varied, context)[0], sound

    recognitions: list[Recognition] = []
    for name in order.engines:
        if name != "neural":
            engine = _engine(order.setup, name, order.options.whisper_model)
            engine.begin(context)
            engine.feed(audio)
            recognitions += engine.recognize()
            continue
        folder = order.options.model_dir
        if (identity := _card(folder).identity) not in passes:
            passes[identity] = _model(folder).listen(audio).astype(np.float16)
        if order.setup:
            frames = passes[identity].astype(np.float32)
            recognitions += _searches(order.setup, folder).recognize(audio, frames, context)
    likelihood = _likelihood(order, audio, recognitions) if order.weighs else None
    return Heard(tuple(recognitions), None, likelihood), replace(
        sound, samples=audio, is_cut=True, passes=passes
    )


def _likelihood(order: Order, audio: Samples, recognitions: list[Recognition]) -> float | None:
    """By the first engine: the light one's Gaussians measure a mismatch far better than the neural score."""
    heard = next((one for one in recognitions if one.name.endswith("/ngram")), recognitions[-1])
    if not heard.hypotheses:
        return None
    best = heard.hypotheses[0]
    if order.engines[0] != "light":
        return (best.score if best.acoustic is None else best.acoustic) / len(audio)
    scorer, lexicon = _scorer(order.setup)
    return scorer.per_frame(Spoken(cepstra_of(audio), say_words(best.text.split(), lexicon)))


_vad = cache(Vad)
_setup = lru_cache(1)(pickle.loads)  # Our own process wrote it.


@lru_cache(1)
def _card(model_dir: Path | None) -> ModelCard:
    return prepare_model(model_dir)[1]


@lru_cache(1)
def _model(model_dir: Path | None) -> AcousticModel:
    return open_model(model_dir, threads=1)


@lru_cache(1)
def _searches(setup: bytes, model_dir: Path | None) -> Searches:
    return Searches(_setup(setup), _card(model_dir))


@lru_cache(1)
def _unconfigured(name: str, whisper_model: str) -> Engine:
    if name == "light":
        return LightEngine()
    from rtslu.recognize.whisper.engine import WhisperEngine

    return WhisperEngine(ensure_whisper(whisper_model), threads=1)


@lru_cache(1)
def _engine(setup: bytes, name: str, whisper_model: str) -> Engine:
    engine = _unconfigured(name, whisper_model)
    engine.configure(_setup(setup))
    return engine


@lru_cache(1)
def _scorer(pickled: bytes) -> tuple[Scorer, Any]:
    setup: Setup = _setup(pickled)
    adapted = setup.adaptations.get(LIGHT_MODEL)
    lexicon = pronounce(setup.grammar.vocabulary | setup.trigram.vocabulary, setup.grammar.domain.pronounce)
    return Scorer(Mixtures.of(adapted) if adapted else shipped_mixtures()), lexicon

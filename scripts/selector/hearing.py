"""Runs both engines over the spoken trials. What they heard is kept in a work folder, so a run resumes."""

import hashlib
import pickle
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from rich.progress import track

from rtslu.audio.sources import SAMPLE_RATE
from rtslu.corpus import Utterance
from rtslu.domain.load import load_grammar
from rtslu.domain.ngram import estimate_trigram
from rtslu.hypotheses import Recognition
from rtslu.pipeline.clips import cut_turn
from rtslu.recognize.light.engine import LightEngine
from rtslu.recognize.neural.searches import Searches
from rtslu.recognize.parakeet.model import AcousticModel
from rtslu.recognize.parakeet.store import ensure_model
from scripts.selector.trials import SpokenTrials, Trial

HeardTrial = tuple[str, Utterance, list[Recognition]]


def hear_all(data: Path, work: Path) -> list[HeardTrial]:
    work.mkdir(parents=True, exist_ok=True)
    ensure_model(None)
    trials = list(SpokenTrials(data))
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        heard = pool.map(partial(_hear, work), trials, range(len(trials)), chunksize=8)
        return [one for some in track(heard, "Recognizing", len(trials)) for one in some]


@cache
def _model() -> AcousticModel:
    return AcousticModel(ensure_model(None), threads=1)


@cache
def _engines(domain: str) -> tuple[LightEngine, Searches]:
    grammar = load_grammar(domain)
    trigram, light = estimate_trigram(grammar), LightEngine()
    light.configure(grammar, trigram)
    return light, Searches(grammar, trigram, _model().pieces)


def _hear(work: Path, trial: Trial, number: int) -> list[HeardTrial]:
    # Live, the engines first hear a turn without its tail. Noise is heard even if the VAD would stop it.
    clip = cut_turn(trial.audio, with_tail=number % 3 == 0)
    audio = trial.audio if isinstance(clip, str) else clip.audio
    name = hashlib.sha256(audio.tobytes()).hexdigest()[:24]
    if not (work / f"{name}.npy").exists():
        np.save(work / f"{name}.npy", _model().log_probs(audio))
    heard = []
    for domain, utterance in trial.meanings:
        light, neural = _engines(domain)
        kept = work / f"{name}-{Path(domain).stem}-{len(heard)}.light"
        if not kept.exists():
            light.begin(utterance.context)
            light.feed(audio)
            kept.write_bytes(pickle.dumps(light.recognize()))
        found = neural.recognize(np.load(work / f"{name}.npy"), len(audio) / SAMPLE_RATE, utterance.context)
        heard.append((domain, utterance, [*pickle.loads(kept.read_bytes()), *found]))
    return heard

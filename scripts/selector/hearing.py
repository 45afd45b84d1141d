"""Runs both engines over the spoken trials. What they heard is kept in a work folder, so a run resumes."""

import hashlib
import pickle
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from rich.progress import track

from rtslu.audio.sources import Samples
from rtslu.corpus import Utterance
from rtslu.domain.load import load_grammar
from rtslu.domain.ngram import estimate_trigram
from rtslu.hypotheses import Recognition
from rtslu.pipeline.clips import cut_turn
from rtslu.recognize.engine import Setup
from rtslu.recognize.light.engine import LightEngine
from rtslu.recognize.neural.acoustic import AcousticModel, Frames
from rtslu.recognize.neural.models import open_model
from rtslu.recognize.neural.searches import Searches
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
    return open_model(None, threads=1)


@cache
def _engines(domain: str) -> tuple[LightEngine, Searches]:
    grammar, light = load_grammar(domain), LightEngine()
    setup = Setup(grammar, estimate_trigram(grammar))
    light.configure(setup)
    return light, Searches(setup, _model().card)


def _name(audio: Samples) -> str:
    return hashlib.sha256(audio.tobytes()).hexdigest()[:24]


def _listen(work: Path, audio: Samples) -> Frames:
    if not (path := work / f"{_name(audio)}-{_model().card.identity}.npy").exists():
        np.save(path, _model().listen(audio))
    return np.load(path)


def _hear(work: Path, trial: Trial, number: int) -> list[HeardTrial]:
    # Live, the engines first hear a turn without its tail. Noise is heard even if the VAD would stop it.
    clip = cut_turn(trial.audio, with_tail=number % 3 == 0)
    audio = trial.audio if isinstance(clip, str) else clip.audio
    heard = []
    for domain, utterance in trial.meanings:
        light, neural = _engines(domain)
        kept = work / f"{_name(audio)}-{Path(domain).stem}-{len(heard)}.light"
        if not kept.exists():
            light.begin(utterance.context)
            light.feed(audio)
            kept.write_bytes(pickle.dumps(light.recognize()))
        found = neural.recognize(audio, _listen(work, audio), utterance.context)
        heard.append((domain, utterance, [*pickle.loads(kept.read_bytes()), *found]))
    return heard

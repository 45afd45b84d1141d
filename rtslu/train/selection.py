"""The turns most worth transcribing. Only a few numbers are kept for each, so any corpus streams."""

import json
import logging
from array import array
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rtslu.corpus import Utterance, corpus_file, read_corpus, read_with_lines
from rtslu.errors import CorpusError
from rtslu.evaluate.decoding import Decoder
from rtslu.evaluate.hearing import Heard
from rtslu.evaluate.turns import Tracker, untracked
from rtslu.hypotheses import engine_of
from rtslu.select.interpreter import Interpreter
from rtslu.train.bands import pick

Method = Literal["likelihood", "confidence", "disagreement", "random"]
DEFAULT_METHOD: Method = "likelihood"

log = logging.getLogger(__name__)


class _Kind(NamedTuple):
    """The greatest is the most worth ranking."""

    is_open: bool
    has_audio: bool


def select_lines(
    interpreter: Interpreter,
    corpus: Path,
    count: int,
    decoder: Decoder,
    method: Method = DEFAULT_METHOD,
    seed: int = 0,
    track: Tracker = untracked,
) -> Iterator[str]:
    """In the corpus's order, with `audio` made absolute, so that they may be saved anywhere."""
    corpus = corpus_file(corpus)
    kinds = Counter(_kind(one) for one in read_corpus(corpus) if one.audio or one.nbest)
    if not kinds:
        raise CorpusError(f"{corpus}: no line has `audio` or `nbest`. Give a corpus that `--record` wrote.")
    # Scores of audio and of n-best lists do not compare, so only one kind is ranked.
    wanted = max(kinds)
    if not wanted.is_open:
        log.info("%s: every line is transcribed or labelled already, so all are ranked", corpus)
    # A daemon may be recording and pruning meanwhile, so lines are known again by their content.
    keys, scores, asides = array("q"), array("d"), array("b")
    lines = (one for one in read_corpus(corpus) if (one.audio or one.nbest) and _kind(one) == wanted)
    heard = _from_audio(interpreter, lines, decoder, method) if wanted.has_audio else _from_nbest(lines)
    for one, hearing in track(heard, "Scoring", kinds[wanted]):
        if scored := score(interpreter, one, hearing, method):
            keys.append(_key(one))
            scores.append(scored[0])
            asides.append(scored[1])
    chosen = {keys[at] for at in choose(np.array(scores), np.array(asides, bool), count, method, seed)}
    if len(chosen) < count:
        log.info("%s: only %d turns hold speech to transcribe", corpus, len(chosen))
    for one, line in read_with_lines(corpus):
        if _key(one) in chosen:
            chosen.remove(_key(one))
            audio = {"audio": str(one.audio.absolute())} if one.audio else {}
            yield json.dumps(json.loads(line) | audio)


def score(
    interpreter: Interpreter, utterance: Utterance, heard: Heard, method: Method
) -> tuple[float, bool] | None:
    """Lower is worse understood; and whether it seems a bystander's talk. None for noise."""
    judgement = interpreter.judge(heard.recognitions, utterance.situation()) if heard.recognitions else None
    if not judgement or not judgement.slate.transcript or not np.isfinite(heard.likelihood or 0.0):
        return None
    candidates = judgement.slate.candidates
    by_method = {
        "likelihood": heard.likelihood or 0.0,
        "confidence": judgement.confidence,
        "disagreement": -len({one.meaning for one in candidates}),
        "random": 0.0,
    }
    return by_method[method], not any(
        one.reading for one in candidates if not one.recognizer.endswith("/grammar")
    )


def choose(
    scores: NDArray[np.float64], asides: NDArray[np.bool_], count: int, method: Method, seed: int
) -> list[int]:
    """Bystanders' talk only makes up the count."""
    chosen: list[int] = []
    for pool in (np.flatnonzero(~asides), np.flatnonzero(asides)):
        pool = np.random.default_rng(seed).permutation(pool)  # Ties go by chance.
        ranked = pool[np.argsort(scores[pool], kind="stable")].tolist()
        chosen += (
            pick(ranked, count - len(chosen)) if method == "likelihood" else ranked[: count - len(chosen)]
        )
    return chosen


def _kind(utterance: Utterance) -> _Kind:
    return _Kind(utterance.text is None and utterance.frames is None, bool(utterance.audio))


def _key(utterance: Utterance) -> int:
    return hash(
        (
            utterance.id,
            utterance.audio,
            *utterance.nbest.items(),
            utterance.audio or utterance.id or utterance.place,
        )
    )


def _from_audio(
    interpreter: Interpreter, lines: Iterator[Utterance], decoder: Decoder, method: Method
) -> Iterator[tuple[Utterance, Heard]]:
    engines = decoder.engines(interpreter.grammar.domain)
    engines = engines if method == "likelihood" else engines[-1:]
    return decoder.hear(
        interpreter.setup, lines, engines, method == "likelihood", lambda error: log.warning("%s", error)
    )


def _from_nbest(lines: Iterator[Utterance]) -> Iterator[tuple[Utterance, Heard]]:
    for one in lines:
        recognitions = tuple(one.recognitions())
        # Scores must be of one scale, and a recording has the light engine's only for some turns.
        lists = sorted(recognitions, key=lambda heard: engine_of(heard.name) == "light")
        best = next((found for heard in lists for found in heard.hypotheses), None)
        yield one, Heard(recognitions, None, best.score / max(len(best.text), 1) if best else None)

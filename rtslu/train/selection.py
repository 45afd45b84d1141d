"""The turns most worth transcribing. Only a few numbers are kept for each, so any corpus streams."""

import json
import logging
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rtslu.corpus import Utterance, corpus_file, read_corpus, read_lines
from rtslu.errors import CorpusError
from rtslu.evaluate.decoding import Decoder
from rtslu.evaluate.hearing import Heard
from rtslu.evaluate.turns import Tracker, untracked
from rtslu.select.interpreter import Interpreter
from rtslu.train.bands import pick

Method = Literal["likelihood", "confidence", "disagreement", "random"]
DEFAULT_METHOD: Method = "likelihood"

log = logging.getLogger(__name__)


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
    kinds = np.fromiter(
        (_is_open(one) if one.audio or one.nbest else -1 for one in read_corpus(corpus)), np.int8
    )
    if not (kinds >= 0).any():
        raise CorpusError(f"{corpus}: no line has `audio` or `nbest`. Give a corpus that `--record` wrote.")
    if not (wanted := kinds.max()):
        log.info("%s: every line is transcribed or labelled already, so all are ranked", corpus)
    # A daemon may be recording meanwhile, so lines are known again by their content.
    keys, scores, asides = array("q"), array("d"), array("b")
    lines = (one for one in read_corpus(corpus) if (one.audio or one.nbest) and _is_open(one) == wanted)
    heard = _heard(
        interpreter, lines, decoder, method, has_audio=any(one.audio for one in read_corpus(corpus))
    )
    for one, hearing in track(heard, "Scoring", int((kinds == wanted).sum())):
        if scored := score(interpreter, one, hearing, method):
            keys.append(_key(one))
            scores.append(scored[0])
            asides.append(scored[1])
    chosen = {keys[at] for at in choose(np.array(scores), np.array(asides, bool), count, method, seed)}
    if len(chosen) < count:
        log.info("%s: only %d turns hold speech to transcribe", corpus, len(chosen))
    for one, (_, line) in zip(read_corpus(corpus), read_lines(corpus), strict=False):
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


def _is_open(utterance: Utterance) -> bool:
    return utterance.text is None and utterance.frames is None


def _key(utterance: Utterance) -> int:
    return hash(
        (
            utterance.id,
            utterance.audio,
            *utterance.nbest.items(),
            utterance.audio or utterance.id or utterance.place,
        )
    )


def _heard(
    interpreter: Interpreter, lines: Iterator[Utterance], decoder: Decoder, method: Method, has_audio: bool
) -> Iterator[tuple[Utterance, Heard]]:
    """Scores of audio and of n-best lists do not compare, so a corpus with any audio goes by that alone."""
    if has_audio:
        engines, spoken = decoder.engines(interpreter.grammar.domain), (one for one in lines if one.audio)
        engines = engines if method == "likelihood" else engines[-1:]
        yield from decoder.hear(
            interpreter.setup, spoken, engines, method == "likelihood", lambda error: log.warning("%s", error)
        )
    for one in lines:
        best = next((found for heard in one.recognitions() for found in heard.hypotheses), None)
        yield (
            one,
            Heard(tuple(one.recognitions()), None, best.score / max(len(best.text), 1) if best else None),
        )

"""The three recognizers that share one pass of the acoustic model."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

import numpy as np

from rtslu.audio.noise import denoised, noisiness
from rtslu.audio.sources import SAMPLE_RATE, Samples
from rtslu.domain.grammar import Grammar
from rtslu.domain.progress import gist
from rtslu.frames import Context
from rtslu.hypotheses import NBEST, Hypothesis, Recognition
from rtslu.recognize.confidence import with_word_confidences
from rtslu.recognize.engine import LIGHT_MODEL, Setup, Unanswered
from rtslu.recognize.neural.acoustic import Listen, LogProbs, ModelCard
from rtslu.recognize.neural.adaptation import adapt
from rtslu.recognize.neural.beam import Beam, Path, search
from rtslu.recognize.neural.graph import Graph
from rtslu.recognize.neural.languages import GrammarLanguage, Lists, OpenLanguage, TrigramLanguage
from rtslu.recognize.neural.spellings import other_spellings, spelling_warnings

GRAMMAR = Beam(width=40, depth=24, pieces=40, blank_penalty=4.0, free_cost=3.5, free_depth=3)
SECOND_LOOK = Beam(width=128, depth=40, pieces=100, blank_penalty=5.0, free_cost=3.5, free_depth=3)
NGRAM = Beam(width=20, depth=14, pieces=16, blank_penalty=3.0, free_cost=3.5, free_depth=1)
OPEN = Beam(width=12, depth=6, pieces=5, blank_penalty=0.5, free_cost=0.0, free_depth=6)
# A language model can only pick from what the beam has kept.
RESCORED = Beam(width=60, depth=10, pieces=10, blank_penalty=0.5, free_cost=0.0, free_depth=10)
_ADAPTED_PENALTY = 0.5  # Of the blank penalty. An adapted model has learned not to drop words in its noise.
_UNFINISHED_MARGIN, _CLOSE_MARGIN = 3.0, 4.0
_MIN_SECOND_LOOK_LETTERS = 10  # For one short word, it would only be a second chance to hear it in noise.
# Nats for each letter, behind the best free path. Other speech, forced into the grammar, is further out.
_GOOD_GAP, _PLAUSIBLE_GAP, _HOPELESS_GAP = 0.42, 1.2, 1.5
_CACHED_CONTEXTS = 8

Rescorer = Callable[[str], float]


class Searches:
    def __init__(self, setup: Setup, card: ModelCard, rescore: Rescorer | None = None) -> None:
        grammar, trigram = setup.grammar, setup.trigram
        grammar.domain.require_speaker(card.languages, "the neural engine's model")
        self.card, self._grammar, self._pieces, self._rescore = card, grammar, card.pieces, rescore
        self._map = setup.adaptations.get(card.identity)
        spellings = other_spellings(grammar.vocabulary | trigram.vocabulary, grammar.domain)
        self.warnings = spelling_warnings(grammar, card.pieces)
        if not self._map and setup.adaptations.keys() - {LIGHT_MODEL}:
            self.warnings.append(
                f"{grammar.domain.source}: its adaptation is for another neural model, and is not used."
            )
        self._lists = Lists(grammar, spellings)
        self._ngram = Graph(TrigramLanguage(grammar, trigram, self._lists), self._lists, card.pieces)
        self._open = Graph(OpenLanguage(), self._lists, card.pieces)
        self._parts: dict[Grammar, Graph] = {}  # The least recently used first.

    def recognize(
        self, audio: Samples, listen: Listen, context: Context, quick: bool = False
    ) -> list[Recognition]:
        def hear(samples: Samples) -> LogProbs:
            return adapt(listen(samples), self._map) if self._map else listen(samples)

        grammar = self._grammar.within(context)
        log_probs, noise, part = hear(audio), noisiness(audio), self._part(grammar)
        by_grammar = [] if quick else self._search(part, log_probs, GRAMMAR)
        if noise and self._is_doubtful(grammar, by_grammar, log_probs):
            # Each pass drops different words, so a piece counts if either has heard it.
            with suppress(Unanswered):
                log_probs = np.logaddexp(log_probs, hear(denoised(audio))) - np.float32(math.log(2))
            by_grammar = self._search(part, log_probs, SECOND_LOOK)
        heard = self._search(self._open, log_probs, RESCORED if self._rescore else OPEN)
        if self._rescore:
            heard = [path._replace(score=path.score + self._rescore(path.text)) for path in heard]
        found = {
            "grammar": by_grammar,
            "ngram": self._search(self._ngram, log_probs, NGRAM),
            "open": sorted((path._replace(whole=True) for path in heard), key=lambda path: -path.score),
        }
        seconds = len(audio) / SAMPLE_RATE
        return [
            _recognition(f"neural/{name}", paths, log_probs, seconds, noise) for name, paths in found.items()
        ]

    def _search(self, graph: Graph, log_probs: LogProbs, beam: Beam) -> list[Path]:
        # The settings are for frames of 80 ms. Shorter ones hold shorter pieces, and more blanks.
        scale = self.card.frame_ms / 80
        penalty = beam.blank_penalty * scale * (_ADAPTED_PENALTY if self._map else 1)
        pieces = min(beam.pieces, len(self._pieces) - 1)
        return search(
            graph,
            log_probs,
            replace(beam, blank_penalty=penalty, free_cost=beam.free_cost * scale**0.5, pieces=pieces),
        )

    def _is_doubtful(self, grammar: Grammar, paths: list[Path], log_probs: LogProbs) -> bool:
        """Whether a sentence of the grammar may have been said, but the best fits badly or has a rival."""
        if not paths or len(paths[0].text) < _MIN_SECOND_LOOK_LETTERS:
            return False
        # A search that lost its way has left words out, so the letters heard count too.
        heard = (piece for piece, _ in groupby(log_probs.argmax(axis=1)) if piece < len(self._pieces))
        letters = max(len(paths[0].text), sum(len(self._pieces[piece]) for piece in heard))
        gap = (log_probs.max(axis=1).sum() - _acoustic(paths[0], log_probs)) / letters
        if gap > _GOOD_GAP:
            return bool(gap < _HOPELESS_GAP)
        floor = paths[0].score - _CLOSE_MARGIN
        close = {paths[0].text, *(path.text for path in paths[:NBEST] if path.whole and path.score > floor)}
        return len(close) > 1 and len({gist(grammar, text) for text in close}) > 1

    def _part(self, grammar: Grammar) -> Graph:
        graph = self._parts.pop(grammar, None)
        self._parts[grammar] = graph or Graph(
            GrammarLanguage(grammar, self._lists), self._lists, self._pieces
        )
        if len(self._parts) > _CACHED_CONTEXTS:
            del self._parts[next(iter(self._parts))]
        return self._parts[grammar]


def _acoustic(path: Path, log_probs: LogProbs) -> float:
    return float(log_probs[np.arange(len(log_probs)), path.pieces()].sum())


def _recognition(
    name: str, paths: list[Path], log_probs: LogProbs, seconds: float, noise: float
) -> Recognition:
    distinct = {path.text: path for path in reversed(paths) if path.whole}
    whole = sorted(distinct.values(), key=lambda path: -path.score)[:NBEST]
    free = float(log_probs.max(axis=1).sum())
    hypotheses = tuple(Hypothesis(path.text, path.score, _acoustic(path, log_probs)) for path in whole)
    begun = (
        paths
        and paths[0].text
        and (not whole or paths[0].score > whole[0].score + _UNFINISHED_MARGIN)
        and free - _acoustic(paths[0], log_probs) < _PLAUSIBLE_GAP * len(paths[0].text)
    )
    recognition = Recognition(
        name,
        hypotheses,
        seconds,
        verification=free,
        unfinished=paths[0].text if begun and name.endswith("grammar") else None,
        signals=_signals(whole[0], log_probs, noise) if whole and len(log_probs) else {},
    )
    return with_word_confidences(recognition)


def _signals(path: Path, log_probs: LogProbs, noise: float) -> dict[str, float]:
    """Where and how the path had to leave what the model heard."""
    blank = log_probs.shape[1] - 1
    pieces, heard, best = np.array(path.pieces()), log_probs.argmax(axis=1), log_probs.max(axis=1)
    gaps = best - log_probs[np.arange(len(pieces)), pieces]
    spoken = heard != blank
    strain = {
        "ignored": math.log1p(gaps[spoken & (pieces == blank)].sum()),
        "invented": math.log1p(gaps[~spoken & (pieces != blank)].sum()),
        "replaced": math.log1p(gaps[spoken & (pieces != blank)].sum()),
        "worst": math.log1p(np.convolve(gaps, np.ones(3)).max()),
        "per_letter": math.log1p(4 * gaps.sum() / max(len(path.text), 1)),
    }
    # In noise the model mishears, so the same strain says less against the path.
    excused = {f"{name}_in_noise": noise * strain[name] for name in ("invented", "replaced", "worst")}
    clarity = float(np.exp(best[spoken]).mean()) if spoken.any() else 0.0
    return {**strain, **excused, "clarity": clarity, "noise": noise}

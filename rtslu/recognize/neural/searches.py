"""The three recognizers that share one pass of the acoustic model."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from rtslu.domain.grammar import Grammar
from rtslu.domain.ngram import Trigram
from rtslu.frames import Context
from rtslu.hypotheses import NBEST, Hypothesis, Recognition
from rtslu.recognize.confidence import with_word_confidences
from rtslu.recognize.neural.beam import Beam, Path, search
from rtslu.recognize.neural.graph import Graph
from rtslu.recognize.neural.languages import GrammarLanguage, Lists, OpenLanguage, TrigramLanguage
from rtslu.recognize.neural.spellings import other_spellings

GRAMMAR = Beam(width=40, depth=24, pieces=40, blank_penalty=4.0, free_cost=3.5, free_depth=3)
NGRAM = Beam(width=20, depth=14, pieces=16, blank_penalty=3.0, free_cost=3.5, free_depth=1)
OPEN = Beam(width=12, depth=6, pieces=5, blank_penalty=0.5, free_cost=0.0, free_depth=6)
# A language model can only pick from what the beam has kept.
RESCORED = Beam(width=60, depth=10, pieces=10, blank_penalty=0.5, free_cost=0.0, free_depth=10)
_UNFINISHED_MARGIN = 3.0
_PLAUSIBLE_GAP = 1.2  # Nats for each letter. Other speech, forced into the grammar, is further out.
_CACHED_CONTEXTS = 8

Rescorer = Callable[[str], float]


class Searches:
    def __init__(
        self, grammar: Grammar, trigram: Trigram, pieces: Sequence[str], rescore: Rescorer | None = None
    ) -> None:
        self._grammar, self._pieces, self._rescore = grammar, pieces, rescore
        spellings = other_spellings(grammar.vocabulary | trigram.vocabulary, grammar.domain.pronounce)
        self._lists = Lists(grammar, spellings)
        self._ngram = Graph(TrigramLanguage(grammar, trigram, self._lists), self._lists, pieces)
        self._open = Graph(OpenLanguage(), self._lists, pieces)
        self._parts: dict[Grammar, Graph] = {}  # The least recently used first.

    def recognize(
        self, log_probs: NDArray[np.float32], seconds: float, context: Context, quick: bool = False
    ) -> list[Recognition]:
        heard = search(self._open, log_probs, RESCORED if self._rescore else OPEN)
        if self._rescore:
            heard = [path._replace(score=path.score + self._rescore(path.text)) for path in heard]
        found = {
            "grammar": [] if quick else search(self._part(self._grammar.within(context)), log_probs, GRAMMAR),
            "ngram": search(self._ngram, log_probs, NGRAM),
            "open": sorted((path._replace(whole=True) for path in heard), key=lambda path: -path.score),
        }
        return [_recognition(f"neural/{name}", paths, log_probs, seconds) for name, paths in found.items()]

    def _part(self, grammar: Grammar) -> Graph:
        graph = self._parts.pop(grammar, None)
        self._parts[grammar] = graph or Graph(
            GrammarLanguage(grammar, self._lists), self._lists, self._pieces
        )
        if len(self._parts) > _CACHED_CONTEXTS:
            del self._parts[next(iter(self._parts))]
        return self._parts[grammar]


def _recognition(name: str, paths: list[Path], log_probs: NDArray[np.float32], seconds: float) -> Recognition:
    distinct = {path.text: path for path in reversed(paths) if path.whole}
    whole = sorted(distinct.values(), key=lambda path: -path.score)[:NBEST]
    free = float(log_probs.max(axis=1).sum())

    def acoustic(path: Path) -> float:
        return float(log_probs[np.arange(len(log_probs)), path.pieces()].sum())

    hypotheses = tuple(Hypothesis(path.text, path.score, acoustic(path)) for path in whole)
    begun = (
        paths
        and paths[0].text
        and (not whole or paths[0].score > whole[0].score + _UNFINISHED_MARGIN)
        and free - acoustic(paths[0]) < _PLAUSIBLE_GAP * len(paths[0].text)
    )
    recognition = Recognition(
        name,
        hypotheses,
        seconds,
        verification=free,
        unfinished=paths[0].text if begun and name.endswith("grammar") else None,
        signals=_signals(whole[0], log_probs) if whole and len(log_probs) else {},
    )
    return with_word_confidences(recognition)


def _signals(path: Path, log_probs: NDArray[np.float32]) -> dict[str, float]:
    """Where and how the path had to leave what the model heard."""
    blank = log_probs.shape[1] - 1
    pieces, heard, best = np.array(path.pieces()), log_probs.argmax(axis=1), log_probs.max(axis=1)
    gaps = best - log_probs[np.arange(len(pieces)), pieces]
    spoken = heard != blank
    return {
        "ignored": math.log1p(gaps[spoken & (pieces == blank)].sum()),
        "invented": math.log1p(gaps[~spoken & (pieces != blank)].sum()),
        "replaced": math.log1p(gaps[spoken & (pieces != blank)].sum()),
        "worst": math.log1p(np.convolve(gaps, np.ones(3)).max()),
        "per_letter": math.log1p(4 * gaps.sum() / max(len(path.text), 1)),
        "clarity": float(np.exp(best[spoken]).mean()) if spoken.any() else 0.0,
    }

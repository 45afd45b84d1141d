"""The three recognizers that share one pass of the acoustic model."""

import math
from collections.abc import Callable
from dataclasses import replace
from threading import Event

from rtslu.audio.noise import noisiness
from rtslu.audio.sources import SAMPLE_RATE, Samples
from rtslu.domain.grammar import Grammar
from rtslu.domain.progress import gist
from rtslu.frames import Context
from rtslu.hypotheses import NBEST, Hypothesis, Recognition
from rtslu.recognize.confidence import with_word_confidences
from rtslu.recognize.engine import LIGHT_MODEL, Setup
from rtslu.recognize.neural.acoustic import Frames, ModelCard
from rtslu.recognize.neural.adaptation import adapt
from rtslu.recognize.neural.beam import BLANK, Beam, Path, search_together
from rtslu.recognize.neural.ctc import CtcReader, log_softmax
from rtslu.recognize.neural.graph import Graph
from rtslu.recognize.neural.languages import GrammarLanguage, Lists, OpenLanguage, TrigramLanguage
from rtslu.recognize.neural.signals import is_filler, signals
from rtslu.recognize.neural.spellings import other_spellings, spelling_warnings
from rtslu.recognize.neural.transducer import Transducer, TransducerReader

GRAMMAR = Beam(
    width=5, depth=7, blank_penalty=0.2, piece_bonus=0.6, prior_weight=0.3, free_cost=3.5, free_depth=3
)
# Second looks. The widest takes longer than the encoder, and a sentence that fits fairly does not need it.
WIDER, WIDEST = replace(GRAMMAR, width=10, depth=16), replace(GRAMMAR, width=24, depth=28)
NGRAM = replace(GRAMMAR, width=4, depth=8, piece_bonus=0.3, free_depth=1)
OPEN = Beam(width=4, depth=5, blank_penalty=0.1, prior_weight=0.1, free_depth=5)
# A language model can only pick from what the beam has kept.
RESCORED = replace(OPEN, width=30, depth=10, free_depth=10)
_PIECES, _SECOND_PIECES = 32, 96  # Tried in each frame.
_FILLER_COST = 3.0
_CTC_PENALTY, _CTC_WIDTH = 20, 6  # As factors: there the blank bears the whole bias, and paths are cheap.
_ADAPTED_BIAS = 0.5  # An adapted model has learned not to drop words in its noise.
_UNFINISHED_MARGIN, _CLOSE_MARGIN = 3.0, 4.0
# Nats for each letter, behind the best free path. Other speech, forced into the grammar, is further out.
_GOOD_GAP, _FAIR_GAP, _PLAUSIBLE_GAP = 0.15, 0.3, 0.8
_CACHED_CONTEXTS = 8

Rescorer = Callable[[str], float]


class Searches:
    def __init__(
        self,
        setup: Setup,
        card: ModelCard,
        rescore: Rescorer | None = None,
        unwanted: Event | None = None,
        threads: int = 1,
    ) -> None:
        """While `unwanted` is set, `recognize` raises Cancelled."""
        self._unwanted = unwanted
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
        self._ngram = Graph(
            TrigramLanguage(grammar, trigram, self._lists), self._lists, card.pieces, grammar.language
        )
        self._open = Graph(OpenLanguage(), None, card.pieces, grammar.language)
        self._transducer = Transducer(card, threads) if card.encoding else None
        self._parts: dict[Grammar, Graph] = {}  # The least recently used first.

    def recognize(
        self, audio: Samples, frames: Frames, context: Context, quick: bool = False, looks_twice: bool = True
    ) -> list[Recognition]:
        frames = adapt(frames, self._map) if self._map else frames
        grammar = self._grammar.within(context)
        wanted = [(self._open, RESCORED if self._rescore else OPEN), (self._ngram, NGRAM)]
        wanted += [] if quick else [(self._part(grammar), GRAMMAR)]
        heard, by_ngram, *rest = self._search(wanted, frames, _PIECES)
        by_grammar, free = rest[0] if rest else [], heard[0].acoustic
        if looks_twice and not quick and _is_doubtful(grammar, by_grammar, heard[0]):
            beam = WIDER if _fits(by_grammar, heard[0], _FAIR_GAP) else WIDEST
            (by_grammar,) = self._search([(self._part(grammar), beam)], frames, _SECOND_PIECES)
        if self._rescore:
            heard = [path._replace(score=path.score + self._rescore(path.text)) for path in heard]
        found = {
            "grammar": by_grammar,
            "ngram": by_ngram,
            "open": sorted((path._replace(whole=True) for path in heard), key=lambda path: -path.score),
        }
        seconds, noise = len(audio) / SAMPLE_RATE, noisiness(audio)
        return [
            self._recognition(f"neural/{name}", paths, free, seconds, noise) for name, paths in found.items()
        ]

    def _search(self, wanted: list[tuple[Graph, Beam]], frames: Frames, pieces: int) -> list[list[Path]]:
        wanted = [(graph, self._suited(beam)) for graph, beam in wanted]
        if not self._transducer:
            return search_together(wanted, CtcReader(log_softmax(frames), pieces), self._unwanted)
        found = search_together(wanted, TransducerReader(self._transducer, frames, pieces), self._unwanted)
        return [sorted(map(_discounted, paths), key=lambda path: -path.score) for paths in found]

    def _suited(self, beam: Beam) -> Beam:
        share = _ADAPTED_BIAS if self._map else 1
        beam = replace(
            beam,
            blank_penalty=share * beam.blank_penalty,
            piece_bonus=share * beam.piece_bonus,
            prior_weight=share * beam.prior_weight,
        )
        if self._transducer:
            return beam
        # The settings are for frames of 80 ms. Shorter ones hold shorter pieces, and more blanks.
        scale = self.card.frame_ms / 80
        return replace(
            beam,
            width=_CTC_WIDTH * beam.width,
            depth=2 * beam.depth,
            blank_penalty=_CTC_PENALTY * beam.blank_penalty * scale,
            piece_bonus=0,
            free_cost=beam.free_cost * scale**0.5,
        )

    def _part(self, grammar: Grammar) -> Graph:
        graph = self._parts.pop(grammar, None)
        self._parts[grammar] = graph or Graph(
            GrammarLanguage(grammar, self._lists), self._lists, self._pieces, grammar.language
        )
        if len(self._parts) > _CACHED_CONTEXTS:
            del self._parts[next(iter(self._parts))]
        return self._parts[grammar]

    def _recognition(
        self, name: str, paths: list[Path], free: float, seconds: float, noise: float
    ) -> Recognition:
        distinct = {path.text: path for path in reversed(paths) if path.whole}
        whole = sorted(distinct.values(), key=lambda path: -path.score)[:NBEST]
        begun = (
            paths
            and paths[0].text
            and (not whole or paths[0].score > whole[0].score + _UNFINISHED_MARGIN)
            and free - paths[0].acoustic < _PLAUSIBLE_GAP * len(paths[0].text)
        )
        recognition = Recognition(
            name,
            tuple(Hypothesis(path.text, path.score, path.acoustic) for path in whole),
            seconds,
            verification=free,
            unfinished=paths[0].text if begun and name.endswith("grammar") else None,
            trailing=seconds - self._last_word(paths[0]) if paths else math.inf,
            signals=signals(whole[0], self._open.is_spoken, noise) if whole else {},
        )
        return with_word_confidences(recognition)

    def _last_word(self, path: Path) -> float:
        """When its last piece begins, in seconds."""
        spoken = (one for one in path.moves() if one.piece != BLANK and self._open.is_spoken[one.piece])
        return max((one.choices.frame * self.card.frame_ms / 1000 for one in spoken), default=-math.inf)


def _discounted(path: Path) -> Path:
    if not is_filler(path.text):
        return path
    return path._replace(score=path.score - _FILLER_COST, acoustic=path.acoustic - _FILLER_COST)


def _fits(paths: list[Path], heard: Path, gap: float) -> bool:
    best = next((path for path in paths if path.whole), None)
    return best is not None and heard.acoustic - best.acoustic <= gap * len(best.text)


def _is_doubtful(grammar: Grammar, paths: list[Path], heard: Path) -> bool:
    """Whether the best sentence of the grammar fits badly, or has a rival with another meaning."""
    if not _fits(paths, heard, _GOOD_GAP):
        return True
    whole = [path for path in paths if path.whole][:NBEST]
    if whole[0].text == heard.text:  # Nothing fits better, in the grammar or out of it.
        return False
    close = {path.text for path in whole if path.score > whole[0].score - _CLOSE_MARGIN}
    return len(close) > 1 and len({gist(grammar, text) for text in close}) > 1

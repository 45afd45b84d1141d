"""How unlikely some transcripts are, and its gradient in the frames of their turns, one after another."""

from functools import cached_property

import numpy as np

from rtslu.domain.language import Language
from rtslu.recognize.neural.acoustic import Frames, ModelCard
from rtslu.recognize.neural.beam import BLANK, Beam, search
from rtslu.recognize.neural.ctc import Speller, Spelling, log_softmax
from rtslu.recognize.neural.graph import Graph
from rtslu.recognize.neural.languages import KnownSentence, OpenLanguage
from rtslu.recognize.neural.transducer import Transducer, TransducerReader, joint_weights

# Nats for each letter, by which a transcript fits worse than the model's own words.
_MISLABELLED, _MIN_LETTERS = 1.5, 10
_ALIGNING = Beam(width=12, depth=30, blank_penalty=0.2, piece_bonus=1.6)
_GREEDY = Beam(width=1, depth=1, blank_penalty=0.1, piece_bonus=0.5)
_PIECES, _RIVALS = 200, 6
_CHUNK = 4096  # Moves at a time, which bounds the memory.


class CtcLoss:
    """Summed over every alignment."""

    penalty = 30.0

    def __init__(self, card: ModelCard) -> None:
        self._speller = Speller(card.pieces)
        self._spellings: list[Spelling] = []
        self._ends = [0]

    def admit(self, frames: Frames, text: str) -> bool:
        spelling = self._speller.spell(text)
        if spelling.log_likelihood(frames) <= frames.max(axis=1).sum() - _allowance(text):
            return False
        self._spellings.append(spelling)
        self._ends.append(self._ends[-1] + len(frames))
        return True

    def __call__(self, frames: Frames) -> tuple[float, Frames]:
        log_probs = log_softmax(frames)
        errors, value = np.exp(log_probs), 0.0
        for spelling, start, end in zip(self._spellings, self._ends, self._ends[1:], strict=False):
            total, occupancy = spelling.trellis.occupancy(log_probs[start:end, spelling.pieces])
            value -= max(total, -1e4)
            np.subtract.at(errors[start:end].T, spelling.pieces, occupancy.T.astype(np.float32))
        return value, errors


class TransducerLoss:
    """Along the likeliest alignment, and against only the pieces that came near: all would take hours."""

    penalty = 100.0

    def __init__(self, card: ModelCard, language: Language) -> None:
        self._card, self._language, self._transducer = card, language, Transducer(card)
        self._open = Graph(OpenLanguage(), None, card.pieces, language)
        self._moves: list[tuple[int, int, int]] = []  # The frame, the piece and the duration.
        self._predictions: list[Frames] = []
        self._pieces, self._frames = {len(card.pieces)}, 0

    def admit(self, frames: Frames, text: str) -> bool:
        reader, blank = TransducerReader(self._transducer, frames, _PIECES), len(self._card.pieces)
        graph = Graph(KnownSentence(text.split()), None, self._card.pieces, self._language)
        path = next((one for one in search(graph, reader, _ALIGNING) if one.whole), None)
        if not path or path.acoustic <= search(self._open, reader, _GREEDY)[0].acoustic - _allowance(text):
            return False
        for move in path.moves():
            piece = blank if move.piece == BLANK else move.piece
            self._moves.append((self._frames + move.choices.frame, piece, move.duration))
            self._predictions.append(move.choices.history.prediction.copy())
            self._pieces.update((piece, *move.choices.pieces[:_RIVALS]))
        self._frames += len(frames)
        return True

    def __call__(self, frames: Frames) -> tuple[float, Frames]:
        weight, bias = self._joint
        errors, value, pieces = np.zeros_like(frames), 0.0, sorted(self._pieces)
        for start in range(0, len(self._moves), _CHUNK):
            at, said, durations = np.array(self._moves[start : start + _CHUNK]).T
            hidden = np.maximum(frames[at] + self._predictions[start : start + _CHUNK], 0)
            logits, slopes = np.split(hidden @ weight + bias, [len(pieces)], axis=1), []
            for own, targets in zip(logits, (np.searchsorted(pieces, said), durations), strict=True):
                log_probs, rows = log_softmax(own), np.arange(len(at))
                value -= float(log_probs[rows, targets].sum())
                # Products of denormal numbers are a hundred times slower.
                slopes.append(np.exp(np.maximum(log_probs, -30)))
                slopes[-1][rows, targets] -= 1
            np.add.at(errors, at, np.hstack(slopes) @ weight.T * (hidden > 0))
        return value, errors

    @cached_property
    def _joint(self) -> tuple[Frames, Frames]:
        weight, bias = joint_weights(self._card)
        columns = [*sorted(self._pieces), *range(len(self._card.pieces) + 1, len(bias))]
        return weight[:, columns], bias[columns]


def _allowance(text: str) -> float:
    return _MISLABELLED * max(len(text), _MIN_LETTERS)

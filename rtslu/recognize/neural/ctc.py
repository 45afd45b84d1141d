"""A CTC model's output: for the searches, and as the likelihood of a known sentence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rtslu.recognize.neural.acoustic import Frames
from rtslu.recognize.neural.beam import Choices, Move, Upcoming
from rtslu.recognize.trellis import Trellis


def log_softmax(logits: Frames) -> Frames:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))


class CtcReader:
    """Offers the `count` likeliest pieces of each frame, whatever came before."""

    repeats = True

    def __init__(self, log_probs: Frames, count: int) -> None:
        self.frames = len(log_probs)
        likeliest = np.argsort(-log_probs[:, :-1], axis=1)[:, :count]
        self._choices = [
            Choices(
                frame,
                None,
                row[pieces].tolist(),
                pieces.tolist(),
                [0.0] * len(pieces),
                float(row[-1]),
                [(0.0, 1)],
            )
            for frame, (row, pieces) in enumerate(zip(log_probs, likeliest, strict=True))
        ]

    def choices(self, frame: int, after: Sequence[Move | None], upcoming: Upcoming) -> list[Choices]:
        return [self._choices[frame]] * len(after)


class Spelling(NamedTuple):
    """A sentence, summed over its alignments and over every way to spell it in pieces."""

    trellis: Trellis
    pieces: NDArray[np.intp]  # Of each state.

    def log_likelihood(self, log_probs: NDArray[np.float32]) -> float:
        return self.trellis.log_likelihood(log_probs[:, self.pieces])


class Speller:
    def __init__(self, pieces: Sequence[str]) -> None:
        self._numbers = {piece: number for number, piece in enumerate(pieces)}
        self._blank, self._longest = len(pieces), max(map(len, pieces))

    def spell(self, text: str) -> Spelling:
        letters = f" {text} " if text else " "
        # A state reads letters[start:end]; a blank reads none.
        states = [(at, at, self._blank) for at in range(len(letters) + 1)] + [
            (start, end, self._numbers[letters[start:end]])
            for start in range(len(letters))
            for end in range(start + 1, min(start + self._longest, len(letters)) + 1)
            if letters[start:end] in self._numbers
        ]
        starts, ends, pieces = np.array(states).T
        moves = (ends[:, None] == starts) & (pieces[:, None] != pieces) | np.eye(len(states), dtype=bool)
        # Some models write a space before a word, and some after it.
        return Spelling(Trellis(1.0 * (starts <= 1), 1.0 * moves, 1.0 * (ends >= len(letters) - 1)), pieces)

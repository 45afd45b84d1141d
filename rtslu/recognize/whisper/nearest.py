"""The grammar's sentence that is spelt most like a transcript, by the neural engine's own search."""

import numpy as np

from rtslu.domain.grammar import Grammar
from rtslu.frames import Context
from rtslu.recognize.neural.beam import Beam, search
from rtslu.recognize.neural.ctc import CtcReader
from rtslu.recognize.neural.graph import Graph
from rtslu.recognize.neural.languages import GrammarLanguage, Lists
from rtslu.recognize.neural.spellings import letters_of

_EDIT = 2.0  # The cost of one letter changed, added or dropped.
_MAX_EDITS = 0.1  # For each letter. More would drop or change what was said, and give wrong frames.
_BEAM = Beam(width=40, depth=6 * _EDIT, free_cost=1)
_MAX_LETTERS = 64  # Scripts with more have no near misses in spelling.


class Nearest:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar, self._lists = grammar, Lists(grammar, {})
        self._pieces = [
            " ",
            *sorted(set(letters_of("".join(grammar.vocabulary)))),
            "<>",
        ]  # A search never tries all.
        self._graphs: dict[Grammar, Graph] = {}

    def __call__(self, text: str, context: Context) -> list[str]:
        """The nearest, if it is near enough."""
        language, part = self._grammar.language, self._grammar.within(context)
        words = language.spoken(text)
        if not words or not 2 < len(self._pieces) <= _MAX_LETTERS:
            return []
        if part not in self._graphs:
            self._graphs = {
                part: Graph(GrammarLanguage(part, self._lists), self._lists, self._pieces, language)
            }
        letters = letters_of("".join(words))
        reader = CtcReader(self._frames(letters), len(self._pieces) - 1)
        paths = [
            path
            for path in search(self._graphs[part], reader, _BEAM)
            if path.whole and language.cues.hesitations.isdisjoint(path.text.split())
        ]
        return [path.text for path in paths if path.score > -_EDIT * _MAX_EDITS * len(letters)][:1]

    def _frames(self, letters: str) -> np.ndarray:
        """As if a CTC model had heard each letter, with room for a space or a missed letter between."""
        frames = np.full((2 * len(letters) + 1, len(self._pieces) + 1), -_EDIT, np.float32)
        frames[:, -2] = -np.inf
        frames[::2, [0, -1]] = 0
        for at, letter in enumerate(letters):
            if letter in self._pieces:
                frames[2 * at + 1, self._pieces.index(letter)] = 0
        return frames

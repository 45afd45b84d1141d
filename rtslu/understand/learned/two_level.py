"""The two-level model of one intent: a bigram over its concepts, each of them a bigram over words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rtslu.domain.ngram import BEGIN, END
from rtslu.understand.learned.chain import Scores, Tagging, constraints, decode, labels_of, slots_of
from rtslu.understand.learned.encoder import Encoder
from rtslu.understand.learned.features import classed
from rtslu.understand.learned.lessons import Weighted
from rtslu.understand.sentence import Sentence

_VOCABULARY = 5000  # The words that an unseen one might have been.


@dataclass(frozen=True, eq=False)
class TwoLevel:
    """Concept 0 is the filler, and concept k + 1 is slot k."""

    slots: list[str]
    events: list[str]  # "a b" is a bigram, "a " a history, "a  " its distinct followers, and " b" a word.
    counts: NDArray[np.float32]  # [events + a row of zeros, concepts]
    concept_counts: NDArray[np.float32]  # [from, to]; the last row and column are the sentence's edges.

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.events)}

    def tag(self, sentence: Sentence, encoder: Encoder | None) -> Tagging:
        words = classed(sentence)
        opening = self._log_probs([(BEGIN, word) for word in words])
        going_on = self._log_probs(list(pairwise(words)))
        closing = self._log_probs([(word, END) for word in words])
        smoothed = self.concept_counts + 0.1
        moves = np.log(smoothed / smoothed.sum(axis=1, keepdims=True))
        labels = np.arange(2 * len(self.slots) + 1)
        concept = (labels + 1) // 2
        stays = (concept[:, None] == concept) & (labels % 2 == 0)
        changes = closing[:-1, concept, None] + moves[np.ix_(concept, concept)] + opening[1:, None, concept]
        allowed = constraints(len(labels))
        first = moves[-1, concept] + opening[0, concept] + allowed[-1]
        steps = np.where(stays, going_on[:, None, concept], changes) + allowed[:-1]
        last = steps[-1] if len(steps) else first
        last += closing[-1, concept] + moves[concept, -1]
        return decode(first, steps, self.slots)

    def _log_probs(self, pairs: list[tuple[str, str]]) -> Scores:
        """Witten-Bell, for each pair and each concept."""
        keys = [key for pair in pairs for key in _events(*pair)]
        counts = self.counts[[self._rows.get(key, -1) for key in keys]].reshape(-1, 4, self.counts.shape[1])
        both, history, kinds, word = counts.transpose(1, 0, 2)
        total, all_kinds = self.counts[[self._rows[" "], self._rows["  "]]]
        alone = (word + all_kinds / _VOCABULARY) / (total + all_kinds)
        kinds = np.maximum(kinds, 1)
        return np.asarray(np.log((both + kinds * alone) / (history + kinds)))


def _events(before: str, word: str) -> tuple[str, str, str, str]:
    return f"{before} {word}", f"{before} ", f"{before}  ", f" {word}"


def train_two_level(mix: Sequence[Weighted], intent: str) -> TwoLevel:
    slots = slots_of([one.lesson for one in mix], intent)
    size = len(slots) + 1
    counts: dict[str, list[float]] = {" ": [0.0] * size, "  ": [1.0] * size}
    concept_counts = np.zeros((size + 1, size + 1), np.float32)
    for lesson, weight in mix:
        runs: list[tuple[int, list[str]]] = []
        for word, label in zip(classed(lesson.sentence), labels_of(lesson, intent, slots), strict=True):
            if label % 2 or not runs or runs[-1][0] != (label + 1) // 2:
                runs.append(((label + 1) // 2, []))
            runs[-1][1].append(word)
        for move in pairwise([size, *(concept for concept, _ in runs), size]):
            concept_counts[move] += weight
        for concept, words in runs:
            for pair in pairwise([BEGIN, *words, END]):
                both, history, kinds, alone = (counts.setdefault(key, [0.0] * size) for key in _events(*pair))
                # An event counts as seen to the extent that its weights add up to one.
                kinds[concept] += min(weight, max(1 - both[concept], 0))
                counts["  "][concept] += min(weight, max(1 - alone[concept], 0))
                for row in (both, history, alone, counts[" "]):
                    row[concept] += weight
    return TwoLevel(
        slots, list(counts), np.array([*counts.values(), [0.0] * size], np.float32), concept_counts
    )

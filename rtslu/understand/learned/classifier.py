"""One logistic regression for each intent, each slot that a list fills, and each concept without words."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rtslu.frames import Concept, concepts_of
from rtslu.understand.learned.features import Features, Mention, View
from rtslu.understand.learned.lessons import Lesson, Mishearing, SlotLists, Weighted

_STRENGTH = 4.0  # scikit-learn's C.
_CERTAIN = 6.0  # The logit of what always or never held.
ANY_VALUE = "*"  # Not JSON, so no value is this.


class Verdict(NamedTuple):
    """Probabilities."""

    intents: dict[str, float]
    wordless: dict[Concept, float]
    mentioned: list[tuple[Concept, float, Mention]]
    view: View

    def chances(self) -> dict[Concept, float]:
        found = {(intent, "", ""): chance for intent, chance in self.intents.items()} | self.wordless
        return found | {one: chance for one, chance, _ in sorted(self.mentioned, key=lambda row: row[1])}


@dataclass(frozen=True, eq=False)
class Classifier:
    features: list[str]
    heads: list[list[str]]  # [intent, "", ""], [intent, slot, ANY_VALUE] or a whole concept.
    slotless: list[str]  # The intents that may come without a slot.
    precedences: list[list[str]]  # Pairs of intents that nearly always come in this order.
    weights: NDArray[np.float32]  # [features + intercept, heads]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.features)}

    @cached_property
    def _columns(self) -> dict[Concept, int]:
        return {(intent, slot, value): column for column, (intent, slot, value) in enumerate(self.heads)}

    def judge(self, view: View, lists: SlotLists) -> Verdict:
        logits = self.weights[-1] + self._sum(view.features)
        verdict = Verdict({}, {}, [], view)
        for head, chance in zip(self._columns, _chances(logits), strict=True):
            if not head[1]:
                verdict.intents[head[0]] = chance
            elif head[2] != ANY_VALUE:
                verdict.wordless[head] = chance
        for mention in view.mentions:
            chances = _chances(logits + self._sum(mention.features))
            options = [
                (chances[self._columns[*key, ANY_VALUE]], key)
                for key, names in lists.items()
                if mention.span.list_name in names and (*key, ANY_VALUE) in self._columns
            ]
            if options:
                chance, key = max(options)
                verdict.mentioned.append((_concept(key, mention), chance, mention))
        return verdict

    def cue(self, head: Concept, words: Sequence[str]) -> int:
        """The place of the word that speaks most for a concept."""
        column = self._columns[head]
        weights = [self.weights[self._rows[word], column] if word in self._rows else 0.0 for word in words]
        return int(np.argmax(weights)) if weights else 0

    def _sum(self, features: Features) -> NDArray[np.float32]:
        known = [name for name in features if name in self._rows]
        values = np.array([features[name] for name in known], np.float32)
        total: NDArray[np.float32] = values @ self.weights[[self._rows[name] for name in known]]
        return total


def _chances(logits: NDArray[np.float32]) -> list[float]:
    return list((1 / (1 + np.exp(-logits.clip(-30, 30)))).tolist())


def _concept(key: tuple[str, str], mention: Mention) -> Concept:
    return (*key, mention.span.meaning.written)


def train_classifier(mix: Sequence[Weighted], lists: SlotLists) -> Classifier:
    from sklearn.feature_extraction import DictVectorizer

    lessons = list(dict.fromkeys(_original(one.lesson) for one in mix))
    if not lessons:  # Every sentence of the grammar needs a list that is still empty.
        return Classifier([], [], [], [], np.zeros((1, 0), np.float32))
    cases = [(weight, set(concepts_of(lesson.frames)), lesson.view) for lesson, weight in mix]
    mentions = [(at, mention) for at, (_, _, view) in enumerate(cases) for mention in view.mentions]
    vectorizer = DictVectorizer()
    table = vectorizer.fit_transform(
        [*(case[2].features for case in cases), *(one.features for _, one in mentions)]
    )
    common = np.flatnonzero(table.getnnz(axis=0) > (len(lessons) > 1000))
    table = table[:, common]
    turns, with_mentions = table[: len(cases)], table[len(cases) :] + table[[at for at, _ in mentions]]
    weights = np.array([weight for weight, _, _ in cases])
    heads: dict[Concept, NDArray[np.float64]] = {}
    for intent in sorted({frame.intent for lesson in lessons for frame in lesson.frames}):
        heads[intent, "", ""] = _fit(
            turns, [any(one[0] == intent for one in case[1]) for case in cases], weights
        )
    for concept in _wordless(lessons, lists):
        heads[concept] = _fit(turns, [concept in case[1] for case in cases], weights)
    for key, names in lists.items():
        rows = [row for row, (_, mention) in enumerate(mentions) if mention.span.list_name in names]
        truths = [_concept(key, mentions[row][1]) in cases[mentions[row][0]][1] for row in rows]
        if any(truths):
            heads[*key, ANY_VALUE] = _fit(
                with_mentions[rows], truths, weights[[mentions[row][0] for row in rows]]
            )
    return Classifier(
        [vectorizer.feature_names_[column] for column in common],
        [list(head) for head in heads],
        sorted({frame.intent for lesson in lessons for frame in lesson.frames if not frame.slots}),
        _precedences(lessons),
        np.array(list(heads.values()), np.float32).reshape(len(heads), len(common) + 1).T.copy(),
    )


def _original(lesson: Lesson) -> Lesson:
    return lesson.original or lesson if isinstance(lesson, Mishearing) else lesson


def _precedences(lessons: Sequence[Lesson]) -> list[list[str]]:
    pairs = Counter(
        pair
        for lesson in lessons
        for pair in combinations(dict.fromkeys(one.intent for one in lesson.frames), 2)
    )
    return [
        [first, then] for (first, then), count in sorted(pairs.items()) if count > 2 + 10 * pairs[then, first]
    ]


def _wordless(lessons: Sequence[Lesson], lists: SlotLists) -> list[Concept]:
    """The concepts that mostly have no span of their own."""
    counts: dict[Concept, Counter[bool]] = defaultdict(Counter)
    for lesson in lessons:
        spanned = {segment.concept for segment in lesson.segments}
        for concept in concepts_of(lesson.frames):
            counts[concept][concept in spanned] += 1
    # A list's value is never learned by heart: it could not be retired.
    return sorted(
        concept
        for concept, seen in counts.items()
        if concept[1] and seen[False] > max(seen[True], 1) and not (seen[True] and concept[:2] in lists)
    )


def _fit(table: Any, truths: list[bool], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    from sklearn.linear_model import LogisticRegression

    if len(set(truths)) < 2 or not table.shape[1]:
        return np.append(np.zeros(table.shape[1]), _CERTAIN if truths[0] else -_CERTAIN)
    table.indices, table.indptr = table.indices.astype(np.int32), table.indptr.astype(np.int32)
    model = LogisticRegression(C=_STRENGTH, solver="liblinear", intercept_scaling=3, tol=1e-3, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # Slow convergence is nothing that a user can act on.
        model.fit(table, truths, sample_weight=weights)
    return np.append(model.coef_[0], model.intercept_)

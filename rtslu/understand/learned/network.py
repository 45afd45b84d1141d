"""A second opinion on each concept, from one hidden layer over the classifier's features.

It learns what the regressions cannot: words that count only together, and values that no hypothesis has.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rtslu.frames import Concept, concepts_of
from rtslu.understand.learned.features import Features
from rtslu.understand.learned.lessons import Weighted

MIN_TURNS = 1000  # With fewer it is no match for the regressions.
_MIN_CONCEPT_CASES, _MAX_CONCEPTS, _MIN_FEATURE_CASES = 6, 500, 3
_HIDDEN, _EPOCHS, _BATCH, _STEP = 128, 8, 64, 0.04
_FEATURES_KEPT, _UNITS_KEPT = 0.75, 0.7  # By dropout.
_RARE = -4.0  # The logit that every concept starts from.

Array = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Network:
    features: list[str]
    concepts: list[list[str]]
    first: Array  # [features, hidden]
    second: Array  # [hidden + intercept, concepts]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.features)}

    def chances(self, features: Features) -> dict[Concept, float]:
        known = [name for name in features if name in self._rows]
        values = np.array([[features[name] for name in known]], np.float32)
        hidden = np.maximum(values @ self.first[[self._rows[name] for name in known]], 0)
        chances = _output(hidden, self.second)[0].tolist()
        return {
            (intent, slot, value): one
            for (intent, slot, value), one in zip(self.concepts, chances, strict=True)
        }


def _output(hidden: Array, second: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-(hidden @ second[:-1] + second[-1]).clip(-30, 30))))


def train_network(mix: Sequence[Weighted]) -> Network:
    """By Adagrad, which touches only the rows of the features in each batch."""
    from scipy.sparse import csr_array
    from sklearn.feature_extraction import DictVectorizer

    vectorizer = DictVectorizer(dtype=np.float32)
    table = vectorizer.fit_transform(one.lesson.view.features for one in mix)
    common = np.flatnonzero(table.getnnz(axis=0) >= _MIN_FEATURE_CASES)
    table = table[:, common]
    labels = [sorted(set(concepts_of(one.lesson.frames))) for one in mix]
    counts = Counter(concept for label in labels for concept in label).most_common(_MAX_CONCEPTS)
    concepts = [concept for concept, count in counts if count >= _MIN_CONCEPT_CASES]
    truths = np.array([[concept in label for concept in concepts] for label in map(set, labels)], np.float32)
    worth = np.array([[one.weight] for one in mix], np.float32)

    random = np.random.default_rng(0)
    first = 0.02 * random.standard_normal((len(common), _HIDDEN), np.float32)
    second = 0.05 * random.standard_normal((_HIDDEN + 1, len(concepts)), np.float32)
    second[-1] = _RARE
    first_seen, second_seen = np.full((len(first), 1), 1e-3, np.float32), np.full_like(second, 1e-3)
    for _ in range(_EPOCHS):
        for rows in np.array_split(random.permutation(len(mix)), len(mix) // _BATCH + 1):
            batch = table[rows]
            used, columns = np.unique(batch.indices, return_inverse=True)
            values = batch.data * (random.random(len(columns)) < _FEATURES_KEPT) / _FEATURES_KEPT
            inputs = csr_array((values, columns, batch.indptr), (len(rows), len(used)), np.float32)
            sums = inputs @ first[used]
            gates = ((sums > 0) & (random.random(sums.shape) < _UNITS_KEPT)) / np.float32(_UNITS_KEPT)
            errors = (_output(sums * gates, second) - truths[rows]) * worth[rows]
            first_slope = inputs.T @ (errors @ second[:-1].T * gates)
            second_slope = np.vstack([(sums * gates).T @ errors, errors.sum(axis=0)])
            first_seen[used] += np.square(first_slope).mean(axis=1, keepdims=True)
            second_seen += np.square(second_slope)
            first[used] -= _STEP * first_slope / np.sqrt(first_seen[used])
            second -= _STEP * second_slope / np.sqrt(second_seen)
    names = [vectorizer.feature_names_[column] for column in common]
    return Network(names, [list(concept) for concept in concepts], first, second)

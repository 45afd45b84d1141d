"""A linear-chain CRF for one intent's slots. It is in NumPy, so that it can take dense word vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rtslu.understand.learned.chain import Scores, Tagging, constraints, decode, labels_of, slots_of
from rtslu.understand.learned.encoder import Encoder
from rtslu.understand.learned.features import token_features
from rtslu.understand.learned.lessons import Weighted, recombined
from rtslu.understand.sentence import Sentence

_PENALTY = 0.4
_ITERATIONS = 60
_MORE, _ENOUGH = 5, 400  # Recombined sentences for each real one, up to this many in all.


@dataclass(frozen=True, eq=False)
class Crf:
    slots: list[str]
    features: list[str]
    weights: NDArray[np.float32]  # [features, labels]
    vector_weights: NDArray[np.float32]  # [the encoder's dimensions or 0, labels]
    transitions: NDArray[np.float32]  # As `constraints`.

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.features)}

    def tag(self, sentence: Sentence, encoder: Encoder | None) -> Tagging:
        rows = [
            [self._rows[name] for name in names if name in self._rows] for names in token_features(sentence)
        ]
        starts = np.cumsum([0, *map(len, rows[:-1])])  # None is empty: each has the bias.
        scores = np.add.reduceat(self.weights[[row for token in rows for row in token]], starts)
        if encoder:
            scores += encoder.vectors(sentence) @ self.vector_weights
        moves = self.transitions + constraints(scores.shape[1])
        return decode(moves[-1] + scores[0], moves[:-1] + scores[1:, None, :], self.slots)


def train_crf(mix: Sequence[Weighted], intent: str, encoder: Encoder | None) -> Crf:
    from scipy.optimize import minimize
    from scipy.sparse import csr_array

    if encoder:
        more = recombined([one.lesson for one in mix], min(_MORE * len(mix), max(_ENOUGH - len(mix), 0)))
        mix = [*mix, *(Weighted(one, 1.0) for one in more)]
    # Tokens go by position and then by sentence, longest first, so that each step is one slice.
    lessons, shares = zip(*sorted(mix, key=lambda one: -len(one.lesson.sentence.words)), strict=True)
    slots = slots_of(lessons, intent)
    labels = 2 * len(slots) + 1
    lengths = np.array([len(lesson.sentence.words) for lesson in lessons])
    order = np.argsort(np.concatenate([np.arange(length) for length in lengths]), kind="stable")
    sizes = [int((lengths > position).sum()) for position in range(lengths[0])]
    names: dict[str, int] = {}
    rows = [
        [names.setdefault(name, len(names)) for name in token]
        for lesson in lessons
        for token in token_features(lesson.sentence)
    ]
    columns, starts = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    sparse = csr_array((np.ones(len(columns), np.float32), columns, starts))[order]
    vectors = (
        [encoder.vectors(lesson.sentence) for lesson in lessons] if encoder else [np.zeros((len(rows), 0))]
    )
    dense = np.concatenate(vectors).astype(np.float32)[order]
    truths = [labels_of(lesson, intent, slots) for lesson in lessons]
    truth = np.concatenate(truths)[order]
    worth = np.repeat(shares, lengths)[order, None]
    true_moves = np.zeros((labels + 1, labels))
    np.add.at(
        true_moves, (np.concatenate([[labels, *one[:-1]] for one in truths])[order], truth), worth[:, 0]
    )
    cuts = np.cumsum([len(names), dense.shape[1]])

    def loss(flat: Scores) -> tuple[float, Scores]:
        weights, vector_weights, moves = np.split(flat.reshape(-1, labels).astype(np.float32), cuts)
        scores = sparse @ weights + dense @ vector_weights
        log_total, marginals, expected = _expectations(scores, moves + constraints(labels), sizes, worth)
        value = log_total - scores[np.arange(len(truth)), truth] @ worth[:, 0] - (moves * true_moves).sum()
        marginals[np.arange(len(truth)), truth] -= worth[:, 0]
        errors = marginals.astype(np.float32)
        gradient = np.concatenate([sparse.T @ errors, dense.T @ errors, expected - true_moves])
        return value + _PENALTY * flat @ flat / 2, gradient.ravel() + _PENALTY * flat

    start = np.zeros((cuts[1] + labels + 1) * labels)
    options = {"maxiter": _ITERATIONS, "maxcor": 6, "ftol": 1e-4}
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
    return Crf(slots, list(names), *np.split(found.reshape(-1, labels).astype(np.float32), cuts))


def _expectations(
    scores: Scores, moves: Scores, sizes: list[int], worth: Scores
) -> tuple[float, Scores, Scores]:
    """Forward-backward: the log of the total, each token's marginals, and the expected count of each move.

    All three count each token at its `worth`.
    """
    peaks = scores.max(axis=1, keepdims=True)
    emissions, factors = np.exp((scores - peaks).astype(float)), np.exp(moves)
    starts = np.cumsum([0, *sizes])
    forward, backward = np.empty_like(emissions), np.ones_like(emissions)
    scales = np.empty((len(scores), 1))
    for position, size in enumerate(sizes):
        here, before = slice(*starts[position : position + 2]), starts[position - 1]
        mass = emissions[here] * (forward[before : before + size] @ factors[:-1] if position else factors[-1])
        scales[here] = mass.sum(axis=1, keepdims=True) + 1e-300
        forward[here] = mass / scales[here]
    expected = np.zeros_like(factors)
    for position in range(len(sizes) - 1, 0, -1):
        here = slice(*starts[position : position + 2])
        earlier = slice(starts[position - 1], starts[position - 1] + sizes[position])
        onward = emissions[here] * backward[here] / scales[here]
        backward[earlier] = onward @ factors[:-1].T
        expected[:-1] += forward[earlier].T @ (onward * worth[here]) * factors[:-1]
    marginals = forward * backward * worth
    expected[-1] = marginals[: sizes[0]].sum(axis=0)
    return float(((np.log(scales) + peaks) * worth).sum()), marginals, expected

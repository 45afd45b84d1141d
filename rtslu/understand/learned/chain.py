"""Label sequences. Label 0 is the filler; slot k begins with label 2k + 1 and goes on with 2k + 2."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rtslu.understand.learned.lessons import Lesson

Scores = NDArray[np.floating]
_FORBIDDEN = -1e4


class Tagging(NamedTuple):
    segments: list[tuple[int, int, str]]
    log_posterior: float


def slots_of(lessons: Sequence[Lesson], intent: str) -> list[str]:
    return sorted(
        {one.concept[1] for lesson in lessons for one in lesson.segments if one.concept[0] == intent}
    )


def labels_of(lesson: Lesson, intent: str, slots: list[str]) -> list[int]:
    labels = [0] * len(lesson.sentence.words)
    for start, end, (owner, slot, _) in lesson.segments:
        if owner == intent:
            first = 2 * slots.index(slot) + 1
            labels[start:end] = [first, *[first + 1] * (end - start - 1)]
    return labels


@cache
def constraints(labels: int) -> Scores:
    """[from, to], with a last row for the start: only a slot that has begun may go on."""
    scores = np.zeros((labels + 1, labels))
    for inside in range(2, labels, 2):
        scores[:, inside] = _FORBIDDEN
        scores[inside - 1 : inside + 1, inside] = 0
    return scores


def decode(first: Scores, steps: Scores, slots: list[str]) -> Tagging:
    """The best path, given the scores of the first label and of each [from, to] step after it."""
    best = first
    mass, log_total = np.exp(first - first.max()), float(first.max())
    peaks = steps.max(axis=(1, 2), initial=_FORBIDDEN)
    pointers = []
    for step, factors in zip(steps, np.exp(steps - peaks[:, None, None]), strict=True):
        options = best[:, None] + step
        pointers.append(options.argmax(axis=0))
        best = options.max(axis=0)
        mass = mass @ factors
        scale = mass.sum() + 1e-300
        mass, log_total = mass / scale, log_total + float(np.log(scale))
    labels = [int(best.argmax())]
    for pointer in reversed(pointers):
        labels.append(int(pointer[labels[-1]]))
    segments: list[tuple[int, int, str]] = []
    for at, label in enumerate(reversed(labels)):
        if label % 2:
            segments.append((at, at + 1, slots[label // 2]))
        elif label:
            segments[-1] = (segments[-1][0], at + 1, segments[-1][2])
    return Tagging(
        segments, min(float(best.max() - log_total - peaks.sum() - np.log(mass.sum() + 1e-300)), 0.0)
    )

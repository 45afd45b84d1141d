"""Δ(k): how much one more session changes a module's selector weights."""

from collections.abc import Iterator

from rtslu.corpus import BLOCK_LINES
from rtslu.select.fitting import Example
from rtslu.select.logistic import Regression
from rtslu.train.workshop import Part, Workshop, train_selector

THRESHOLD = 0.4  # θ. docs/training.md says how it was derived.
MAX_TURNS = 500


def prefixes(workshop: Workshop, part: Part) -> Iterator[Part]:
    """Longer and longer beginnings, each about a session more than the last."""
    taken: Part = ()
    reached = 0
    for group in workshop.groups(part):
        taken += group
        if len(taken) - reached >= BLOCK_LINES // 2:
            reached = len(taken)
            yield taken
        if reached > MAX_TURNS:
            return


def deltas(workshop: Workshop, part: Part, trained: bool) -> Iterator[tuple[int, float]]:
    """(k, Δ(k)) for the FST, which needs no training, or for the CRF trained on the same k turns."""
    model = "crf" if trained else "fst"
    before: tuple[int, Regression] | None = None
    for taken in prefixes(workshop, part) if trained or workshop.reader.outlines else ():
        examples = workshop.examples(workshop.modules(taken if trained else ()), taken)
        weights = _weights(examples, model)
        if before and weights:
            yield before[0], _distance(before[1], weights)
        before = (len(taken), weights) if weights else before


def converges_at(workshop: Workshop, part: Part, trained: bool) -> int | None:
    # A module that is always or never right keeps its weights, which is no sign of having learned.
    return next((k for k, change in deltas(workshop, part, trained) if 0 < change < THRESHOLD), None)


def _weights(examples: list[Example], model: str) -> Regression | None:
    if not examples:
        return None
    slate = examples[0].slate
    own = [candidate for candidate in slate.candidates if candidate.model == model]
    wanted = "/ngram" if model == "crf" else "/grammar"
    candidate = max(own, key=lambda one: one.recognizer.endswith(wanted))
    return train_selector(examples).weights(slate.setting).module(candidate)


def _distance(one: Regression, other: Regression) -> float:
    names = one.weights.keys() | other.weights.keys()
    changes = (abs(one.weights.get(name, 0.0) - other.weights.get(name, 0.0)) for name in names)
    return round(abs(one.intercept - other.intercept) + sum(changes), 3)

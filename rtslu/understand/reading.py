"""What an understanding model makes of one recognizer's n-best list."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from rtslu.frames import Concept, Frame, Situation, concepts_of, meaning_of
from rtslu.hypotheses import Hypothesis, Recognition


@dataclass(frozen=True)
class Parse:
    """One sentence's frames."""

    frames: tuple[Frame, ...]
    cost: float = 0.0  # In the units of Hypothesis.score, which it is weighed against.
    signals: Mapping[str, float] = field(default_factory=dict)
    free_slots: frozenset[str] = frozenset()  # Those that hold free text.


@dataclass(frozen=True)
class Reading:
    frames: tuple[Frame, ...]  # Never empty.
    hypothesis: Hypothesis  # The sentence that they were read from.
    support: float  # The posterior mass of exactly these frames.
    confidences: Mapping[Concept, float]  # The posterior mass of each concept in them.
    # The model's own domain-independent evidence, for the selector. The same keys every time.
    signals: Mapping[str, float] = field(default_factory=dict)


class Understander(Protocol):
    @property
    def name(self) -> str: ...

    def understand(self, recognition: Recognition, situation: Situation) -> Reading | None: ...


def read_nbest(recognition: Recognition, parse: Callable[[Hypothesis], Parse | None]) -> Reading | None:
    """Take the best sentence that parses, and weigh its concepts over the whole list."""
    parsed: list[tuple[Hypothesis, float, Parse]] = []
    for hypothesis, posterior in zip(recognition.hypotheses, recognition.posteriors, strict=True):
        if parsed and posterior < 0.002:  # The rest can move no confidence by more than 0.02.
            break
        if (found := parse(hypothesis)) and found.frames:
            parsed.append((hypothesis, posterior, found))
    if not parsed:
        return None
    hypothesis, _, best = max(parsed, key=lambda row: row[0].score - row[2].cost)
    meaning = meaning_of(best.frames)
    confidences = dict.fromkeys(concepts_of(best.frames), 0.0)
    support = 0.0
    for _, posterior, other in parsed:
        other_meaning = meaning_of(other.frames)
        support += posterior * (other_meaning == meaning)
        for concept in confidences.keys() & {concept for frame in other_meaning for concept in frame}:
            confidences[concept] += posterior
    return Reading(best.frames, hypothesis, support, confidences, best.signals)

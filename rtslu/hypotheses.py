"""What a recognizer heard."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

NBEST = 10
TYPED = "text"  # The recognizer name of typed text.
OPEN_RECOGNIZER, GRAMMAR_RECOGNIZER = "neural/open", "neural/grammar"
UNKNOWN_WORD = "<unk>"  # Speech that a recognizer absorbed without knowing the word.
SAME_SOUND_GAP = 1.0  # A homophone or a respelling fits as well as the transcript.


@dataclass(frozen=True)
class Hypothesis:
    text: str
    # Natural log, scaled so that a softmax over the n-best list gives posteriors.
    score: float = 0.0
    # Natural-log acoustic score without the language model.
    acoustic: float | None = None
    # One per word of text.split(), or none at all.
    word_confidences: tuple[float, ...] = ()


@dataclass(frozen=True)
class Recognition:
    """One recognizer's distinct sentences for one turn, best first. There may be none."""

    name: str  # "engine/search", such as "neural/grammar"; TYPED; or a name from a corpus line.
    hypotheses: tuple[Hypothesis, ...]
    seconds: float = 0.0
    # The acoustic score of the engine's domain-free search, comparable with Hypothesis.acoustic.
    verification: float | None = None
    # The words so far, when the start of a grammar sentence fits the audio better than any whole one.
    unfinished: str | None = None
    # Seconds from the last word of its best path, whole or not, to the end of the audio.
    trailing: float = math.inf
    # Further domain-independent evidence about the first hypothesis, for the selector.
    signals: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def posteriors(self) -> tuple[float, ...]:
        best = max((hypothesis.score for hypothesis in self.hypotheses), default=0.0)
        masses = [math.exp(hypothesis.score - best) for hypothesis in self.hypotheses]
        total = sum(masses)
        return tuple(mass / total for mass in masses)

    @property
    def gap(self) -> float:
        """Of its best sentence, in nats behind the best free path."""
        return (self.verification or 0) - (self.hypotheses[0].acoustic or 0) if self.hypotheses else math.inf

    @classmethod
    def typed(cls, text: str) -> Recognition:
        return cls(TYPED, (Hypothesis(text),))

    @classmethod
    def from_scores(cls, name: str, scored: Iterable[tuple[str, float]]) -> Recognition:
        """An n-best list from (text, log score) pairs, in which a text may come more than once."""
        pairs = list(scored)
        best = max((score for _, score in pairs), default=0.0)
        masses: dict[str, float] = {}
        for text, score in pairs:
            masses[text] = masses.get(text, 0.0) + math.exp(max(score - best, -700.0))
        ranked = sorted(masses, key=lambda text: -masses[text])[:NBEST]
        return cls(name, tuple(Hypothesis(text, best + math.log(masses[text])) for text in ranked))


Rehearings = tuple[tuple[Recognition, ...], ...]  # By the neural engine, of each variation of one turn.


def engine_of(recognizer: str) -> str:
    return recognizer.partition("/")[0]


def of_last_engine(recognitions: Sequence[Recognition]) -> list[Recognition]:
    """Engines answer in order of accuracy, so these are the most trustworthy."""
    return [one for one in recognitions if engine_of(one.name) == engine_of(recognitions[-1].name)]


def spoken_by(name: str, heard: Sequence[Recognition]) -> Recognition | None:
    """That recognizer's, if it heard audio."""
    return next((one for one in heard if one.name == name and one.seconds), None)

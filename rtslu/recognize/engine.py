"""The seam between the pipeline and an acoustic engine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rtslu.domain.grammar import Grammar
from rtslu.domain.ngram import Trigram
from rtslu.frames import Context
from rtslu.hypotheses import Recognition

_LISTED_WORDS = 20
Arrays = Mapping[str, NDArray[np.float32]]
LIGHT_MODEL = "light"  # The identity of the light engine's acoustic model.


@dataclass(frozen=True, eq=False)
class Setup:
    """What the engines listen for."""

    grammar: Grammar
    trigram: Trigram
    adaptations: Mapping[str, Arrays] = field(default_factory=dict)  # By the acoustic model's identity.


class Cancelled(Exception):
    """`Engine.recognize` was stopped by `Engine.cancel`."""


class Unanswered(Exception):
    """A remote acoustic model gave no answer in time."""


class Engine(Protocol):
    """Hears one turn at a time, and keeps nothing from one turn to the next. Every call may block."""

    def configure(self, setup: Setup) -> list[str]:
        """Set or replace what to listen for, and return warnings."""

    def begin(self, context: Context) -> None:
        """Start a turn, dropping any open one."""

    def feed(self, samples: NDArray[np.float32]) -> str | None:
        """Add 16 kHz mono audio. A streaming engine returns the words so far."""

    def recognize(self, quick: bool = False) -> list[Recognition]:
        """Every recognizer's view of the turn so far, or if `quick` the cheap ones'. The turn may go on."""

    def cancel(self) -> None:
        """From another thread, ask a running `recognize` to raise `Cancelled`."""


class Gathering:
    """The part of an engine that only gathers audio until it is asked."""

    def __init__(self) -> None:
        self.begin({})

    def begin(self, context: Context) -> None:
        self.context = context
        self._chunks = [np.zeros(0, np.float32)]

    def feed(self, samples: NDArray[np.float32]) -> None:
        self._chunks.append(samples)

    @property
    def audio(self) -> NDArray[np.float32]:
        return np.concatenate(self._chunks)


def unsayable_warnings(grammar: Grammar, words: list[str]) -> list[str]:
    listed = ", ".join(words[:_LISTED_WORDS]) + " and more" * (len(words) > _LISTED_WORDS)
    remedy = "Respell each under `rtslu: pronounce:`."
    return [f"{grammar.domain.source}: no pronunciation for {listed}. {remedy}"] if words else []

"""The seam between the pipeline and an acoustic engine."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rtslu.domain.grammar import Grammar
from rtslu.domain.ngram import Trigram
from rtslu.frames import Context
from rtslu.hypotheses import Recognition


class Cancelled(Exception):
    """`Engine.recognize` was stopped by `Engine.cancel`."""


class Engine(Protocol):
    """Hears one turn at a time, and keeps nothing from one turn to the next. Every call may block."""

    def configure(self, grammar: Grammar, trigram: Trigram) -> list[str]:
        """Set or replace what to listen for, and return warnings."""

    def begin(self, context: Context) -> None:
        """Start a turn, dropping any open one."""

    def feed(self, samples: NDArray[np.float32]) -> str | None:
        """Add 16 kHz mono audio. A streaming engine returns the words so far."""

    def recognize(self, quick: bool = False) -> list[Recognition]:
        """Every recognizer's view of the turn so far, or if `quick` the cheap ones'. The turn may go on."""

    def cancel(self) -> None:
        """From another thread, ask a running `recognize` to raise `Cancelled`."""

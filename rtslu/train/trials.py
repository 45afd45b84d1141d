"""Whether a learned part holds up on turns that it has not seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rtslu.evaluate.metrics import share
from rtslu.frames import Value
from rtslu.select.slate import Meaning

# A wrong frame is worse than a rejection, and a command that nobody gave is the worst.
_REJECTION, _WRONG_FRAME, _FALSE_ACCEPT = 1.0, 1.5, 2.0
_CHANCE = 1.5  # Standard errors.


class Mark(NamedTuple):
    """One held-out turn."""

    truth: Meaning | None  # None if it has only a transcript.
    answer: Meaning
    word_errors: int = 0
    words: int = 0
    is_decoy: bool = False  # So near a command that any better model accepts more of them.

    @property
    def is_false_accept(self) -> bool:
        return self.truth == () and bool(self.answer)

    @property
    def cost(self) -> float:
        words = min(self.word_errors / max(self.words, 1), 1.0)
        if self.truth in (None, self.answer):
            return words
        return words + (
            _FALSE_ACCEPT if self.is_false_accept else _WRONG_FRAME if self.answer else _REJECTION
        )


@dataclass(frozen=True)
class Trial:
    part: str
    before: Sequence[Mark]
    after: Sequence[Mark]

    @property
    def gain(self) -> float:
        return sum(one.cost for one in self.before) - sum(one.cost for one in self.after)

    @property
    def is_no_worse(self) -> bool:
        """Beyond chance."""
        return not _rises([new.cost - old.cost for old, new in zip(self.before, self.after, strict=True)])

    @property
    def is_better(self) -> bool:
        pairs = (pair for pair in zip(self.before, self.after, strict=True) if not pair[0].is_decoy)
        return self.gain > 0 and not _rises([new.is_false_accept - old.is_false_accept for old, new in pairs])

    def report(self, kept: bool) -> dict[str, Value]:
        sides = {"before": _figures(self.before), "after": _figures(self.after)}
        return {"part": self.part, "kept": kept, "turns": len(self.before), **sides}


def _rises(changes: Sequence[float]) -> bool:
    return sum(changes) > _CHANCE * math.sqrt(sum(change**2 for change in changes))


def _figures(marks: Sequence[Mark]) -> dict[str, Value]:
    commands, decoys = [one for one in marks if one.truth], [one for one in marks if one.is_decoy]
    others = [one for one in marks if one.truth == () and not one.is_decoy]
    figures = {
        "exact": share(sum(one.truth == one.answer for one in commands), len(commands)),
        "false_accepts": share(sum(one.is_false_accept for one in others), len(others)),
        "decoys": share(sum(one.is_false_accept for one in decoys), len(decoys)),
        "wer": share(sum(one.word_errors for one in marks), sum(one.words for one in marks)),
    }
    return {name: value for name, value in figures.items() if value is not None}

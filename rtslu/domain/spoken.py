"""Written text to spoken words, for grammars and for input alike."""

import re
from dataclasses import dataclass

from rtslu.domain.tree import Phrase


@dataclass(frozen=True)
class Token:
    """A word, numeral or symbol of written text."""

    word: str  # Lower case, without accents.
    start: int
    end: int
    readings: tuple[Phrase, ...]  # The ways to say it, the most usual first.


def tokenize(text: str) -> tuple[Token, ...]:
    return tuple(
        Token(match[0].lower(), match.start(), match.end(), ((match[0].lower(),),))
        for match in re.finditer(r"<unk>|[\w']+", text)
    )


def say_number(number: float) -> tuple[Phrase, ...]:
    """The ways to say a number as a quantity, the most usual first."""
    raise NotImplementedError

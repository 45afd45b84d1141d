"""The built-in lists `digits` and `letters`: strings said one character at a time."""

from collections.abc import Mapping
from datetime import datetime
from string import ascii_lowercase

from rtslu.domain.english.numbers import DIGIT_OF, DIGITS
from rtslu.domain.patterns import in_order, one_of
from rtslu.domain.tree import Meaning, PatternList, Phrase, Repeat

_TIMES = {"double": 2, "triple": 3}
_LETTER_OF = {letter: letter.upper() for letter in ascii_lowercase} | {"zed": "Z"}

_DIGIT = one_of(*DIGIT_OF)
_REPEATED_DIGIT = in_order(one_of(*_TIMES), _DIGIT)
_RUN = one_of(*DIGIT_OF, _REPEATED_DIGIT)
# "Oh" on its own is an exclamation, so it needs company to count as a digit.
_DIGITS = one_of(one_of(*DIGITS, _REPEATED_DIGIT), in_order(_RUN, Repeat(_RUN)))
_LETTERS = Repeat(one_of(*_LETTER_OF, in_order("double", one_of(*_LETTER_OF))))


def _characters(phrase: Phrase, character_of: Mapping[str, str]) -> list[str]:
    return [
        character_of[word] * _TIMES.get(before, 1)
        for before, word in zip(("", *phrase), phrase, strict=False)
        if word not in _TIMES
    ]


def _read_digits(phrase: Phrase, now: datetime) -> Meaning:
    return Meaning("".join(_characters(phrase, DIGIT_OF)))


def _read_letters(phrase: Phrase, now: datetime) -> Meaning:
    # "Double u" is the name of a letter.
    return Meaning("".join("W" if run == "UU" else run for run in _characters(phrase, _LETTER_OF)))


DIGIT_STRING = PatternList(_DIGITS, _read_digits, said_with_pauses=True)
LETTER_STRING = PatternList(_LETTERS, _read_letters, said_with_pauses=True)

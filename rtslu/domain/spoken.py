"""Written text to spoken words, for grammars and for input alike."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from anyascii import anyascii

from rtslu.domain.english import numerals, spelling
from rtslu.domain.english.numbers import say_quantity
from rtslu.domain.tree import Phrase

MAX_READINGS = 8
_MAX_CACHED_LENGTH = 300  # Characters. With the number of entries, this bounds the cache.
_UNKNOWN = "<unk>"

# One character for one, so that offsets hold: apostrophes, minus signs, a stand-in for the degree sign.
_LOOKALIKES = str.maketrans("\u2019\u2018\u02bc\u00b4`\u2212\u2013\u2010\u2011\u00ba", "'''''----°")
_VULGAR = "¼-¾⅓-⅞"
_LETTER = rf"[^\W\d_²{_VULGAR}]"
# Accents, vowel signs and joiners belong to their word, though `\w` leaves them out.
_MARK = r"[\u00ad\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0eff\u200c\u200d\u3099\u309a]"
_SIGN = r"(?<![^\s(\[=:])-"  # Only at the start of a word: "3-5" is not negative.
_AMOUNT = r"(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)*|(?<![\w.])\.\d+)"
_KINDS = {
    "unknown": _UNKNOWN,
    "initials": r"(?:[A-Za-z]\.)+[A-Za-z](?![\w'])\.?",
    "word": rf"{_LETTER}(?:'?{_LETTER}|{_MARK})*",
    "date": r"[12][0-9]{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])(?!\d)",
    "clock": rf"(?:[01]?[0-9]|2[0-4])(?::|\.(?=\d\d{numerals.HALF_OF_DAY}))[0-5][0-9](?::00)?(?!\d)",
    "fraction": rf"(?<!/)(?:1/2|[12]/3|[1-3]/4|[1-4]/5|[15]/6|[1357]/8)(?![\d/])|[{_VULGAR}]",
    "ordinal": rf"\d+{numerals.ORDINAL_SUFFIX}\b",
    "decade": rf"(?:(?:19|20)[0-9]|(?<=')[2-9]|[5-9])0{numerals.DECADE_SUFFIX}\b",
    "money": rf"(?:{_SIGN})?[$€£¥]{_AMOUNT}",
    "numeral": rf"(?:{_SIGN})?{_AMOUNT}",
    "symbol": f"[{re.escape(''.join(spelling.SYMBOLS))}]",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))
_HALF_OF_DAY = re.compile(numerals.HALF_OF_DAY)
_SAYABLE = re.compile(r"[A-Za-z][A-Za-z']*")
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Token:
    """A word, numeral or symbol of written text."""

    word: str  # Lower case, without accents.
    start: int
    end: int
    readings: tuple[Phrase, ...]  # The ways to say it, the most usual first.


def tokenize(text: str) -> tuple[Token, ...]:
    """The tokens in spoken order. Punctuation is dropped, and words in other scripts stay as they are."""
    return _tokenize_cached(text) if len(text) <= _MAX_CACHED_LENGTH else tuple(_scan(text))


def say_number(number: float) -> tuple[Phrase, ...]:
    """The ways to say a finite number as a quantity, the most usual first."""
    # Rounding drops the noise that stepping through a range leaves, as in 0.1 + 0.2.
    number = round(number, 9)
    numeral = str(int(number)) if number == int(number) else f"{number:.9f}".rstrip("0")
    return _distinct(say_quantity(numeral))


@lru_cache(maxsize=2048)
def _tokenize_cached(text: str) -> tuple[Token, ...]:
    return tuple(_scan(text))


def _scan(text: str) -> Iterator[Token]:
    matches = list(_TOKEN.finditer(text.translate(_LOOKALIKES)))
    neighbours = ["", *(match[0].lower() for match in matches), ""]
    for match, before, after in zip(matches, neighbours, neighbours[2:], strict=False):
        if match.lastgroup == "money":
            yield from _money(match)
        else:
            word, readings = _say(match, before, after)
            yield Token(word, *match.span(), _distinct(readings))


def _money(match: re.Match[str]) -> Iterator[Token]:
    """The currency is written first and said last, so it gets an empty span after the amount."""
    symbol = match[0].lstrip("-")[0]
    amount = anyascii(match[0].replace(symbol, ""))
    yield Token(amount, *match.span(), _distinct(numerals.say_numeral(amount)))
    yield Token(symbol, match.end(), match.end(), _distinct(spelling.SYMBOLS[symbol]))


def _say(match: re.Match[str], before: str, after: str) -> tuple[str, list[Phrase]]:
    written = match[0]
    if match.lastgroup == "word":
        return _say_word(match, before, after)
    if match.lastgroup == "unknown":
        return written, [(written,)]
    if match.lastgroup == "symbol":
        return written, spelling.SYMBOLS[written]
    word = anyascii(written).lower().strip()
    if match.lastgroup == "initials":
        letters = word.replace(".", "")
        return letters, spelling.say_initials(letters)
    return word, _say_figures(match, word, before)


def _say_word(match: re.Match[str], before: str, after: str) -> tuple[str, list[Phrase]]:
    written = match[0] if match[0].isascii() else _without_accents(match[0])
    word = written.lower()
    if not _SAYABLE.fullmatch(written):
        return word, [(word,)]
    start, end = match.span()
    in_code = match.string[start - 1 : start].isdigit() or match.string[end : end + 1].isdigit()
    return spelling.CONTRACTIONS.get(word, word), spelling.say_word(written, before, after, in_code)


def _without_accents(word: str) -> str:
    is_latin = all("LATIN" in unicodedata.name(char, "") for char in word if char.isalpha())
    return (anyascii(word) or word) if is_latin else word


def _say_figures(match: re.Match[str], word: str, before: str) -> list[Phrase]:
    parts = _DIGITS.findall(word)
    match match.lastgroup:
        case "date":
            return numerals.say_date(int(parts[0]), int(parts[1]), int(parts[2]))
        case "clock":
            half_follows = bool(_HALF_OF_DAY.match(match.string, match.end()))
            return numerals.say_clock(parts[0], int(parts[1]), half_follows)
        case "fraction":
            return numerals.say_fraction(int(parts[0]), int(parts[1]), after_whole=before.isdigit())
        case "ordinal":
            return numerals.say_ordinal(parts[0])
        case "decade":
            return numerals.say_decade(parts[0])
        case _:
            return numerals.say_numeral(word)


def _distinct(readings: list[Phrase]) -> tuple[Phrase, ...]:
    return tuple(dict.fromkeys(readings))[:MAX_READINGS]

"""Written English to spoken words, for grammars and for input alike."""

import re
from collections.abc import Iterator

from anyascii import anyascii

from rtslu.domain.english import numerals, spelling
from rtslu.domain.language import LOOKALIKES, SIGN, UNKNOWN, VULGAR, WORD, Phrase, Token, distinct, plain

_AMOUNT = r"(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)*|(?<![\w.])\.\d+)"
_KINDS = {
    "unknown": UNKNOWN,
    "initials": r"(?:[A-Za-z]\.)+[A-Za-z](?![\w'])\.?",
    "word": WORD,
    "date": r"[12][0-9]{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])(?!\d)",
    "clock": rf"(?:[01]?[0-9]|2[0-4])(?::|\.(?=\d\d{numerals.HALF_OF_DAY}))[0-5][0-9](?::00)?(?!\d)",
    "fraction": rf"(?<!/)(?:1/2|[12]/3|[1-3]/4|[1-4]/5|[15]/6|[1357]/8)(?![\d/])|[{VULGAR}]",
    "ordinal": rf"\d+{numerals.ORDINAL_SUFFIX}\b",
    "decade": rf"(?:(?:19|20)[0-9]|(?<=')[2-9]|[5-9])0{numerals.DECADE_SUFFIX}\b",
    "money": rf"(?:{SIGN})?[$€£¥]{_AMOUNT}",
    "numeral": rf"(?:{SIGN})?{_AMOUNT}",
    "symbol": f"[{re.escape(''.join(spelling.SYMBOLS))}]",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))
_HALF_OF_DAY = re.compile(numerals.HALF_OF_DAY)
_SAYABLE = re.compile(r"[A-Za-z][A-Za-z']*")
_DIGITS = re.compile(r"\d+")


def scan(text: str) -> Iterator[Token]:
    matches = list(_TOKEN.finditer(text.translate(LOOKALIKES)))
    neighbours = ["", *(match[0].lower() for match in matches), ""]
    for match, before, after in zip(matches, neighbours, neighbours[2:], strict=False):
        if match.lastgroup == "money":
            yield from _money(match)
        else:
            word, readings = _say(match, before, after)
            yield Token(word, *match.span(), distinct(readings))


def _money(match: re.Match[str]) -> Iterator[Token]:
    """The currency is written first and said last, so it gets an empty span after the amount."""
    symbol = match[0].lstrip("-")[0]
    amount = anyascii(match[0].replace(symbol, ""))
    yield Token(amount, *match.span(), distinct(numerals.say_numeral(amount)))
    yield Token(symbol, match.end(), match.end(), distinct(spelling.SYMBOLS[symbol]))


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
    written = plain(match[0])
    word = written.lower()
    if not _SAYABLE.fullmatch(written):
        return word, [(word,)]
    start, end = match.span()
    in_code = match.string[start - 1 : start].isdigit() or match.string[end : end + 1].isdigit()
    return spelling.CONTRACTIONS.get(word, word), spelling.say_word(written, before, after, in_code)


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

"""Written Spanish to spoken words."""

import re
from collections.abc import Iterator

from anyascii import anyascii

from rtslu.domain.language import LOOKALIKES, SIGN, UNKNOWN, WORD, Phrase, Token, distinct, plain
from rtslu.domain.spanish.numbers import say_digits, say_numeral, say_ordinal

_SYMBOLS = {"%": "por ciento", "€": "euros", "$": "dolares", "&": "y", "°": "grados", "+": "mas"}
_KINDS = {
    "unknown": UNKNOWN,
    "clock": r"(?:[01]?[0-9]|2[0-3])(?::|(?<=la .)\.|(?<=las .)\.|(?<=las ..)\.)[0-5][0-9](?!\d)(?: ?h\b)?",
    "ordinal": r"[1-9][0-9]?\.?(?:ª|er\b|(?<=\.)°)",
    "grouped": rf"(?:{SIGN})?[1-9][0-9]{{0,2}}(?:\.[0-9]{{3}})+(?:,[0-9]+)?(?!\d)",
    "numeral": rf"(?:{SIGN})?\d+(?:[.,]\d+)?",
    "word": WORD,
    "symbol": f"[{''.join(_SYMBOLS)}]",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))
_MAX_DIGITS = 12


def scan(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text.translate(LOOKALIKES)):
        word = plain(match[0]).lower()
        yield Token(word, *match.span(), distinct(_readings(match, word)))


def _readings(match: re.Match[str], word: str) -> list[Phrase]:
    parts = re.findall("[0-9]+", anyascii(word))
    match match.lastgroup:
        case "symbol":
            return [tuple(_SYMBOLS[match[0]].split())]
        case "ordinal":
            return say_ordinal(int(parts[0]))
        case "clock":
            hour = ("una",) if int(parts[0]) == 1 else say_numeral(parts[0])[0]
            minutes = say_numeral(parts[1])[0]
            ends = [("y", *minutes), minutes if parts[1][0] != "0" else ("cero", *minutes)]
            return [hour + end for end in ([(), ("en", "punto")] if parts[1] == "00" else ends)]
        case "grouped":
            return say_numeral(word.replace(".", "").replace(",", "."))
        case "numeral":
            numeral, singly = anyascii(word).replace(",", "."), say_digits("".join(parts))
            if len(numeral) > _MAX_DIGITS or re.match("0[0-9]", numeral):
                return [singly]
            return [*say_numeral(numeral), *[singly] * numeral.isdigit()]
    return [(word,)]

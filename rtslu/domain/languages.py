"""From a language's code to what rtslu knows of it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from typing import Any

from rtslu.domain.language import LOOKALIKES, SIGN, UNKNOWN, WORD, Language, Phrase, Token, distinct, plain

DEFAULT = "en"
UNDETERMINED = "und"
_PACKAGES = {"en": "english", "es": "spanish"}
_CODE = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]{2,8})*", re.IGNORECASE)
_TOKEN = re.compile(rf"{UNKNOWN}|(?P<numeral>(?:{SIGN})?\d+(?:[.,]\d+)?)|{WORD}")
_MAX_SPELT_DIGITS = 12


def language_code(tag: str) -> str | None:
    """`es` from `es-MX`. None if it is no language tag."""
    found = _CODE.fullmatch(tag.strip())
    return found[1].lower() if found else None


@cache
def language_of(code: str) -> Language:
    """A language without a package gets words and numerals, but no cues and no built-in lists."""
    if code in _PACKAGES:
        language: Language = import_module(f"rtslu.domain.{_PACKAGES[code]}.language").LANGUAGE
        return language
    return Language(code=code, scan=partial(_scan, code), say_numeral=partial(spell_out, code))


def spell_out(code: str, numeral: str) -> list[Phrase]:
    """By Unicode's rules for the language. Where it has none, the numeral stands for itself."""
    ways: list[str] = []
    if (rules := _number_rules(code)) and len(numeral) <= _MAX_SPELT_DIGITS:
        with suppress(ValueError, ArithmeticError, KeyError):
            spelt = rules.format_number(float(numeral) if "." in numeral else int(numeral))
            ways = [spelt.text, *spelt.text_by_ruleset.values()]
    said = (
        tuple(plain(word).lower() for word in re.findall(WORD, way.replace("\u00ad", ""))) for way in ways
    )
    return [phrase for phrase in said if phrase] or [(numeral,)]


@cache
def _number_rules(code: str) -> Any:
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(code) if code in RbnfEngine.get_supported_languages() else None


def _scan(code: str, text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text.translate(LOOKALIKES)):
        word = plain(match[0]).lower()
        readings = spell_out(code, word.replace(",", ".")) if match["numeral"] else [(word,)]
        yield Token(word, *match.span(), distinct(readings))

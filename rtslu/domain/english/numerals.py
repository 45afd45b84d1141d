"""The ways to say each kind of written numeral. No reading may stand for another value."""

import re

from rtslu.domain.english.dates import MONTHS
from rtslu.domain.english.numbers import (
    BELOW_100,
    DIGITS,
    MAX_DIGITS,
    as_ordinal,
    say_digits,
    say_pair,
    say_quantity,
    say_whole,
    say_year,
)
from rtslu.domain.tree import Phrase

# Regular expressions for what may follow a numeral.
ORDINAL_SUFFIX = "(?i:st|nd|rd|th)"
DECADE_SUFFIX = "'?s"
HALF_OF_DAY = r"\s?(?i:[ap]\.?m)\b"

_DOUBLED = re.compile(r"\b(\w+) \1\b")
_PARTS = {2: ("half", "halves"), 4: ("quarter", "quarters")}
_PAST_THE_HOUR = {15: ("quarter", "past"), 30: ("half", "past")}


def say_numeral(numeral: str) -> list[Phrase]:
    """A bare string of digits may be a quantity, a year or a code. Any other numeral is a quantity."""
    if numeral.count(".") > 1:
        parts = [say_numeral(part or "0")[0] for part in numeral.split(".")]
        return [tuple(word for part in parts for word in ("point", *part))[1:]]
    if not numeral.isdigit():
        return say_quantity(numeral.replace(",", ""))
    if len(numeral) == 1:
        return [(DIGITS[int(numeral)],)]
    one_by_one = say_digits(numeral)[::-1]
    if len(numeral) > MAX_DIGITS:
        return one_by_one
    number = int(numeral)
    if numeral[0] == "0":
        doubled = tuple(_DOUBLED.sub(r"double \1", " ".join(one_by_one[0])).split())
        return [*one_by_one, *(say_whole(number) if len(numeral) == 2 else [doubled])]
    if 1900 <= number < 2100:
        return [*say_year(number), *one_by_one]
    return [*say_whole(number), *one_by_one, *(say_year(number) if 100 < number < 10_000 else [])]


def say_ordinal(digits: str) -> list[Phrase]:
    phrases = [as_ordinal(phrase) for phrase in say_quantity(digits)]
    # "A hundredth" is a fraction; the ordinal drops the article.
    return [phrase[1:] if phrase[0] == "a" else phrase for phrase in phrases]


def say_decade(digits: str) -> list[Phrase]:
    """The "80s" or the "1960s"."""
    *head, last = say_numeral(digits)[0]
    return [(*head, last[:-1] + "ies" if last.endswith("y") else last + "s")]


def say_fraction(numerator: int, denominator: int, after_whole: bool) -> list[Phrase]:
    ordinal = as_ordinal(BELOW_100[denominator])[0]
    singular, plural = _PARTS.get(denominator, (ordinal, ordinal + "s"))
    if numerator > 1:
        phrases: list[Phrase] = [(*BELOW_100[numerator], plural)]
    else:
        phrases = [("an" if denominator == 8 else "a", singular), ("one", singular)]
    if after_whole:
        return [("and", *phrase) for phrase in phrases] + phrases
    return [*phrases, (singular,)] if numerator == 1 and denominator in _PARTS else phrases


def say_clock(hours: str, minute: int, half_follows: bool) -> list[Phrase]:
    """A time such as "2:30", "09:30" or "14:00". The last two fix the half of the day."""
    hour = int(hours)
    on_the_dial = _say_on_the_dial(hour, minute)
    bare = BELOW_100[hour % 12 or 12] + (say_pair(minute) if minute else ())
    if half_follows and hour <= 12:
        return [bare, *on_the_dial]
    if hour in range(1, 13) and not hours.startswith("0"):
        return on_the_dial
    head = say_pair(hour % 24) if hour % 24 else ("zero",)
    phrases = [
        (*bare, "p" if 12 <= hour < 24 else "a", "m"),
        head + (say_pair(minute) if minute else ("hundred", "hours")),
    ]
    return phrases + on_the_dial if hour in range(1, 10) else phrases


def _say_on_the_dial(hour: int, minute: int) -> list[Phrase]:
    named = BELOW_100[hour % 12 or 12]
    phrases = [named + (say_pair(minute) if minute else ("o'clock",))]
    if minute in _PAST_THE_HOUR:
        phrases.append(_PAST_THE_HOUR[minute] + named)
    return phrases


def say_date(year: int, month: int, day: int) -> list[Phrase]:
    name, ordinal = MONTHS[month - 1], as_ordinal(BELOW_100[day])
    orders = [(name, *ordinal), ("the", *ordinal, "of", name)]
    return [order + said for said in say_year(year) for order in orders]

"""The built-in list `duration`."""

from datetime import datetime

from rtslu.domain.english.counting import cardinals
from rtslu.domain.english.numbers import FRACTION_OF, read_quantity
from rtslu.domain.english.quantities import BELOW_1000, DECIMALS, FRACTION
from rtslu.domain.patterns import in_order, maybe, one_of
from rtslu.domain.tree import Meaning, Node, PatternList, Phrase

_SECONDS_IN = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_SHORT_FRACTIONS = {"half": 0.5, "quarter": 0.25}
_COUNT = one_of(cardinals(range(11)), cardinals(range(11, 100)), BELOW_1000)
_NOT_WHOLE = one_of(
    in_order(cardinals(range(1, 100)), "and", FRACTION), in_order(maybe(cardinals(range(100))), DECIMALS)
)


def _article(unit: str) -> str:
    return "an" if unit == "hour" else "a"


def _named(unit: str) -> Node:
    # The singular also serves "a ten minute timer".
    return one_of(unit + "s", unit)


def _whole(unit: str) -> Node:
    return one_of(in_order(_COUNT, _named(unit)), in_order(_article(unit), unit))


def _fractional(unit: str) -> Node:
    share = one_of(FRACTION, *_SHORT_FRACTIONS)
    return one_of(
        in_order(_whole(unit), "and", FRACTION),
        in_order(_NOT_WHOLE, _named(unit)),
        in_order(share, maybe(maybe("of"), _article(unit)), unit),
    )


def _pattern() -> Node:
    """Whole units from the largest down, or one unit with a fraction."""
    smallest, *larger = _SECONDS_IN
    starts = [_whole(smallest)]
    for unit in larger:
        starts.append(in_order(_whole(unit), maybe(maybe("and"), one_of(*starts))))
    return one_of(*starts, one_of(*map(_fractional, _SECONDS_IN)))


def _read_duration(phrase: Phrase, now: datetime) -> Meaning:
    total, unit, start = 0.0, 0, 0
    for index, word in enumerate(phrase):
        if word.removesuffix("s") in _SECONDS_IN:
            unit = _SECONDS_IN[word.removesuffix("s")]
            total += unit * _read_amount(phrase[start:index])
            start = index + 1
    total = round(total + unit * FRACTION_OF.get(phrase[start + 1 :], 0), 6)  # "... and a half".
    return Meaning(int(total) if total.is_integer() else total)


def _read_amount(words: Phrase) -> float:
    while words and words[-1] in ("a", "an", "of"):
        words = words[:-1]
    if words in ((), ("and",)):
        return 1
    if len(words) == 1 and words[0] in _SHORT_FRACTIONS:
        return _SHORT_FRACTIONS[words[0]]
    return read_quantity(words)


DURATION = PatternList(_pattern(), _read_duration)

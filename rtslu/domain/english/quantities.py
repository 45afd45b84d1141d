"""The built-in lists `number` and `ordinal`."""

from datetime import datetime

from rtslu.domain.english.counting import cardinals, ordinals
from rtslu.domain.english.numbers import DIGIT_OF, FRACTION_OF, SCALES, SIGNS, read_quantity, read_whole
from rtslu.domain.patterns import in_order, maybe, one_of
from rtslu.domain.tree import Meaning, Node, PatternList, Phrase, Repeat, Words

_DIGIT = cardinals(range(1, 10))
_BELOW_100 = cardinals(range(1, 100))
_AFTER_HUNDRED = in_order("hundred", maybe(maybe("and"), _BELOW_100))
_HUNDREDS = in_order(_DIGIT, _AFTER_HUNDRED)
_GROUP = one_of(_BELOW_100, _HUNDREDS)
BELOW_1000 = one_of(_GROUP, in_order("a", _AFTER_HUNDRED))
FRACTION = one_of(*map(Words, FRACTION_OF))
DECIMALS = in_order("point", Repeat(one_of(*DIGIT_OF)))


def _large() -> Node:
    """A thousand and up. Only the leading group may be said with "a"."""
    rest = one_of(in_order(maybe("and"), _BELOW_100), _HUNDREDS)
    tails = []
    for scale in reversed(SCALES):
        tails.append(in_order(scale, maybe(rest)))
        rest = one_of(rest, in_order(_GROUP, tails[-1]))
    by_hundreds = in_order(cardinals(number for number in range(11, 100) if number % 10), _AFTER_HUNDRED)
    return one_of(in_order(one_of(BELOW_1000, "a"), one_of(*tails)), by_hundreds)


_WHOLE = one_of(cardinals(range(10)), _BELOW_100, BELOW_1000, _large())
_NOT_WHOLE = one_of(
    in_order(_WHOLE, one_of(DECIMALS, in_order("and", FRACTION))),
    in_order(maybe("oh"), DECIMALS),
    FRACTION,
)
# The nesting makes small whole numbers the most common in sample sentences.
_UNUSUAL = one_of(_NOT_WHOLE, in_order(one_of(*SIGNS), one_of(_WHOLE, _NOT_WHOLE)))
_NUMBER = one_of(_DIGIT, _BELOW_100, _WHOLE, _UNUSUAL)

_HUNDREDS_ORDINAL = in_order(
    maybe(one_of(_DIGIT, "a")),
    one_of("hundredth", in_order("hundred", maybe("and"), ordinals(range(1, 100)))),
)
_ORDINAL = one_of(ordinals(range(1, 10)), ordinals(range(10, 100)), _HUNDREDS_ORDINAL)


def _read_number(phrase: Phrase, now: datetime) -> Meaning:
    return Meaning(read_quantity(phrase))


def _read_ordinal(phrase: Phrase, now: datetime) -> Meaning:
    return Meaning(read_whole(phrase))


NUMBER = PatternList(_NUMBER, _read_number)
ORDINAL = PatternList(_ORDINAL, _read_ordinal)

"""Patterns of English numbers, for the built-in lists."""

from collections.abc import Iterable

from rtslu.domain.english.numbers import BELOW_100, as_ordinal
from rtslu.domain.patterns import in_order, one_of
from rtslu.domain.tree import Choice, Node, Words


def cardinals(numbers: Iterable[int]) -> Node:
    return Choice(tuple(Words(BELOW_100[number]) for number in numbers))


def ordinals(numbers: Iterable[int]) -> Node:
    return Choice(tuple(Words(as_ordinal(BELOW_100[number])) for number in numbers))


OH = one_of("oh", "o", "zero")
OH_DIGIT = in_order(OH, cardinals(range(1, 10)))  # The end of "nineteen oh five" and "ten oh five".

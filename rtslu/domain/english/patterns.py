"""Shorthand for writing the built-in lists' patterns."""

from collections.abc import Iterable

from rtslu.domain.english.numbers import BELOW_100, as_ordinal
from rtslu.domain.tree import Choice, Node, Sequence, Words, optional


def _node(part: Node | str) -> Node:
    return Words(tuple(part.split())) if isinstance(part, str) else part


def in_order(*parts: Node | str) -> Node:
    return Sequence(tuple(map(_node, parts)))


def one_of(*parts: Node | str) -> Node:
    return Choice(tuple(map(_node, parts)))


def maybe(*parts: Node | str) -> Node:
    return optional(in_order(*parts))


def cardinals(numbers: Iterable[int]) -> Node:
    return Choice(tuple(Words(BELOW_100[number]) for number in numbers))


def ordinals(numbers: Iterable[int]) -> Node:
    return Choice(tuple(Words(as_ordinal(BELOW_100[number])) for number in numbers))


OH = one_of("oh", "o", "zero")
OH_DIGIT = in_order(OH, cardinals(range(1, 10)))  # The end of "nineteen oh five" and "ten oh five".

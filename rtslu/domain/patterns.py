"""Shorthand for writing the built-in lists' patterns."""

from rtslu.domain.tree import Choice, Node, Sequence, Words, optional


def _node(part: Node | str) -> Node:
    return Words(tuple(part.split())) if isinstance(part, str) else part


def in_order(*parts: Node | str) -> Node:
    return Sequence(tuple(map(_node, parts)))


def one_of(*parts: Node | str) -> Node:
    return Choice(tuple(map(_node, parts)))


def maybe(*parts: Node | str) -> Node:
    return optional(in_order(*parts))

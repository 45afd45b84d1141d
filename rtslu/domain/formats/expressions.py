"""What the templates of Rhasspy, JSGF and Rhino are parsed into, by lark."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from rtslu.domain.formats.files import Place, place_in
from rtslu.domain.tree import SlotList
from rtslu.errors import DomainError

MAX_NESTING = 40

type Expression = Text | Series | Options | Repeated | Reference | Listed | Tagged | Rewritten


@dataclass(frozen=True, eq=False)
class Text:
    text: str = ""


@dataclass(frozen=True, eq=False)
class Series:
    items: tuple[Expression, ...]


@dataclass(frozen=True, eq=False)
class Options:
    """With no items, nothing matches."""

    items: tuple[Expression, ...]
    weights: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class Repeated:
    item: Expression


@dataclass(frozen=True, eq=False)
class Reference:
    """To a rule, or to a list that is itself written as templates."""

    name: str
    at: Place
    scope: str = ""  # The intent or grammar in which it stands.
    list_name: str = ""


@dataclass(frozen=True, eq=False)
class Listed:
    name: str
    values: SlotList


@dataclass(frozen=True, eq=False)
class Tagged:
    """The item's value fills a slot."""

    item: Expression
    slot: str
    at: Place

    @property
    def is_converted(self) -> bool:
        return isinstance(self.item, Rewritten) and self.item.text is None


@dataclass(frozen=True, eq=False)
class Rewritten:
    """The item's value is `text` if that is given, and then goes through the converters."""

    item: Expression
    at: Place
    text: str | None = None
    converters: tuple[str, ...] = ()


def maybe(item: Expression) -> Options:
    return Options((item, Text()))


def parse(syntax: str, text: str, start: Place, hint: str) -> Any:
    """A lark tree. `start` is where the text begins in its file."""
    from lark import UnexpectedInput

    try:
        tree = _parser(syntax).parse(text)
    except UnexpectedInput as error:
        token = getattr(error, "token", None)
        if getattr(token, "type", "") == "$END":
            raise place_in(start, text, len(text.rstrip())).error(f"it ends too soon. {hint}") from None
        offset = error.pos_in_stream or 0
        found = re.split(r"\s", text[offset : offset + 20])[0]
        raise place_in(start, text, offset).error(f"`{found}` cannot stand here. {hint}") from None
    _check_depth(tree, start)
    return tree


def place_of(token: Any, start: Place) -> Place:
    return Place(
        start.path, start.line + token.line - 1, token.column + (start.column - 1) * (token.line == 1)
    )


def too_deep(at: Place) -> DomainError:
    return at.error(f"brackets and rules nest over {MAX_NESTING} deep. Flatten them.")


def _check_depth(tree: Any, start: Place) -> None:
    level = [tree]
    for _ in range(4 * MAX_NESTING):  # A bracket takes up to four levels of the tree.
        level = [child for node in level for child in getattr(node, "children", ())]
    if level:
        raise too_deep(start)


@cache
def _parser(syntax: str) -> Any:
    from lark import Lark

    return Lark(syntax, parser="lalr", maybe_placeholders=False)

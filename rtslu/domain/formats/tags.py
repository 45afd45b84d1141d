"""The list behind a tag: every phrase that the tagged expression matches, with its value."""

import math
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import islice, product

from rtslu.domain.formats.expressions import (
    Expression,
    Listed,
    Options,
    Reference,
    Repeated,
    Rewritten,
    Series,
    Tagged,
    Text,
)
from rtslu.domain.formats.values import MAX_LIST_VALUES, written_phrases
from rtslu.domain.language import Language, Phrase, joined
from rtslu.domain.tree import Meaning, ValueList
from rtslu.frames import Value

CONVERTERS: dict[str, Callable[[Value], Value]] = {
    "int": int,
    "float": float,
    "bool": lambda value: str(value).lower() not in ("0", "false"),
    "lower": lambda value: str(value).lower(),
    "upper": lambda value: str(value).upper(),
}
Saying = tuple[Phrase, tuple[Value, ...]]  # The words, and the parts of their value.


class EndlessError(Exception):
    """The phrases cannot be listed."""


class Sayings:
    def __init__(self, language: Language, resolve: Callable[[Reference], Expression]) -> None:
        self._language, self._resolve = language, resolve
        self._known: dict[Expression, list[Saying] | None] = {}

    def of(self, expression: Expression) -> list[Saying]:
        if expression not in self._known:
            self._known[expression] = None  # Until it is done, or for good if it is endless.
            found = list(islice(self._expand(expression), MAX_LIST_VALUES + 1))
            self._known[expression] = found if len(found) <= MAX_LIST_VALUES else None
        if (known := self._known[expression]) is None:
            raise EndlessError
        return known

    def _expand(self, expression: Expression) -> Iterator[Saying]:
        match expression:
            case Text(text):
                yield from (
                    (phrase, (text,) if text else ())
                    for phrase in written_phrases(text, self._language) or [()]
                )
            case Series(items):
                for choice in product(*map(self.of, items)):
                    yield sum((phrase for phrase, _ in choice), ()), sum((parts for _, parts in choice), ())
            case Options(items, weights):
                for item, weight in zip(items, weights or [1] * len(items), strict=True):
                    yield from self.of(item) if weight else ()
            case Reference():
                yield from self.of(self._resolve(expression))
            case Listed(_, ValueList(meanings)):
                yield from ((phrase, (meaning.value,)) for phrase, meaning in meanings.items())
            case Rewritten(item, _, text):
                for phrase, parts in self.of(item):
                    yield phrase, convert(expression, parts if text is None else (text,) if text else ())
            case Tagged(at=at):
                raise at.error(
                    "a tag inside a tagged or substituted part is not supported. Remove one of them."
                )
            case Repeated() | Listed():
                raise EndlessError


def convert(rewritten: Rewritten, parts: tuple[Value, ...]) -> tuple[Value, ...]:
    for name in rewritten.converters:
        try:
            converted = tuple(map(CONVERTERS[name], parts))
            if all(math.isfinite(one) for one in converted if isinstance(one, float)):
                parts = converted
                continue
        except ValueError, OverflowError:
            pass
        raise rewritten.at.error(
            f"!{name} cannot convert `{value_of(parts)}`. Substitute a numeral, as in one:1."
        )
    return parts


def value_of(parts: Iterable[Value]) -> Value:
    first, *others = [*parts] or [""]
    return joined(tuple(map(str, (first, *others)))) if others else first


def read_as_said(phrase: Phrase, now: datetime) -> Meaning:
    return Meaning(joined(phrase))


def read_constant(value: Value, phrase: Phrase, now: datetime) -> Meaning:
    return Meaning(value)

"""A rule as a bag of words and slots, for judging sentences that do not keep its order."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

from rtslu.domain.language import Cues
from rtslu.domain.ngram import BEGIN
from rtslu.domain.tree import AnyOrder, Choice, Node, Repeat, Rule, Sequence, Slot, Words

Symbol = str | Slot
Weigh = Callable[[Symbol], float]
_SLOT_WEIGHT, _LIGHT_WEIGHT = 3.0, 0.1
_MAX_REMEMBERED = 200  # Per part.


class Fit(NamedTuple):
    """The sentence of a rule that has most of some symbols, and fewest others."""

    gain: float
    found: tuple[Symbol, ...] = ()
    missing: tuple[Symbol, ...] = ()

    @property
    def complete(self) -> bool:
        return not any(isinstance(symbol, Slot) for symbol in self.missing)


@dataclass(eq=False)
class _Part:
    """All of its children, or one of them. A child is a part or a symbol."""

    children: list["_Part | Symbol"]
    one_of: bool
    symbols: frozenset[Symbol]
    firsts: frozenset[Symbol]
    lasts: frozenset[Symbol]
    optional: bool

    def __post_init__(self) -> None:
        self._fits: dict[frozenset[Symbol], Fit] = {}

    def fit(self, given: frozenset[Symbol], weight: Weigh) -> Fit:
        given &= self.symbols
        if (known := self._fits.get(given)) is None:
            if len(self._fits) > _MAX_REMEMBERED:
                self._fits.clear()
            known = self._fits[given] = self._combine(
                [_fit(child, given, weight) for child in self.children], weight
            )
        return known

    def _combine(self, fits: list[Fit], weight: Weigh) -> Fit:
        if self.one_of:
            return max(fits, key=lambda fit: fit.gain, default=Fit(0.0))
        found = tuple(dict.fromkeys(symbol for fit in fits for symbol in fit.found))
        missing = tuple(symbol for fit in fits for symbol in fit.missing)
        return Fit(sum(map(weight, found)) - sum(map(weight, missing)), found, missing)


def _fit(child: _Part | Symbol, given: frozenset[Symbol], weight: Weigh) -> Fit:
    if isinstance(child, _Part):
        return child.fit(given, weight)
    return Fit(weight(child), (child,)) if child in given else Fit(-weight(child), (), (child,))


class Outline:
    def __init__(self, rule: Rule, cues: Cues, ignored: frozenset[str] = frozenset()) -> None:
        self.rule = rule
        self._cues, self._ignored = cues, ignored
        self.pairs: set[tuple[Symbol, Symbol]] = set()  # That may be adjacent. BEGIN precedes the first.
        self._parts: dict[int, _Part] = {}  # Expansion rules are shared, so each is read once.
        self._root = self._choice([self._part(sentence) for sentence in rule.sentences])
        self._link([BEGIN], self._root.firsts)
        self.symbols = self._root.symbols

    @cached_property
    def slots(self) -> list[Slot]:
        slots = (symbol for symbol in self.symbols if isinstance(symbol, Slot))
        return sorted(slots, key=lambda slot: (slot.list_name, slot.name))

    def fit(self, given: frozenset[Symbol]) -> Fit:
        return self._root.fit(given, self.weight)

    def weight(self, symbol: Symbol) -> float:
        if isinstance(symbol, Slot):
            return _SLOT_WEIGHT
        return _LIGHT_WEIGHT if symbol in self._cues.light_words else 1.0

    def leads(self, word: str, slot: Slot) -> bool:
        """Whether the word may introduce the slot, with or without an article between."""
        return (word, slot) in self._without_articles.pairs

    @cached_property
    def _without_articles(self) -> "Outline":
        return Outline(self.rule, self._cues, self._cues.articles)

    def _part(self, node: Node) -> _Part:
        if id(node) not in self._parts:
            self._parts[id(node)] = self._read(node)
        return self._parts[id(node)]

    def _read(self, node: Node) -> _Part:
        match node:
            case Slot():
                return _leaf(node)
            case Words(words):
                return self._sequence([_leaf(word) for word in words if word not in self._ignored])
            case Choice(items):
                return self._choice([self._part(item) for item in items])
            case Sequence(items):
                return self._sequence([self._part(item) for item in items])
            case Repeat(item):
                part = self._part(item)
                self._link(part.lasts, part.firsts)
                return part
            case AnyOrder(items):
                parts = [self._part(item) for item in items]
                for before, after in permutations(parts, 2):
                    self._link(before.lasts, after.firsts)
                any_one = self._choice(parts)
                optional = all(part.optional for part in parts)
                return _Part(list(parts), False, any_one.symbols, any_one.firsts, any_one.lasts, optional)

    @staticmethod
    def _choice(parts: list[_Part]) -> _Part:
        if len(parts) == 1:
            return parts[0]
        symbols, firsts, lasts = (
            frozenset(symbol for part in parts for symbol in getattr(part, side))
            for side in ("symbols", "firsts", "lasts")
        )
        return _Part(list(parts), True, symbols, firsts, lasts, any(part.optional for part in parts))

    def _sequence(self, parts: list[_Part]) -> _Part:
        parts = [part for part in parts if part.symbols]
        if len(parts) == 1:
            return parts[0]
        whole = _Part([], False, frozenset(), frozenset(), frozenset(), True)
        for part in parts:
            self._link(whole.lasts, part.firsts)
            whole.children += [part] if part.one_of else part.children
            whole.symbols |= part.symbols
            whole.firsts |= part.firsts if whole.optional else frozenset()
            whole.lasts = part.lasts | whole.lasts if part.optional else part.lasts
            whole.optional &= part.optional
        return whole

    def _link(self, befores: Iterable[Symbol], afters: frozenset[Symbol]) -> None:
        self.pairs.update((before, after) for before in befores for after in afters)


def _leaf(symbol: Symbol) -> _Part:
    alone = frozenset([symbol])
    return _Part([symbol], False, alone, alone, alone, False)

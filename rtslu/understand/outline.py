"""A rule as a bag of words and slots, for judging sentences that do not keep its order."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, permutations, product
from operator import attrgetter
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

    children: list[_Part | Symbol]
    one_of: bool
    symbols: frozenset[Symbol]
    firsts: frozenset[Symbol]
    lasts: frozenset[Symbol]
    optional: bool
    # Any of the first symbols may come before any of the second. Its children have links of their own.
    links: list[tuple[frozenset[Symbol], frozenset[Symbol]]] = field(default_factory=list)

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


class Parts:
    """Reads the rules of one grammar. They share expansion rules, so each is read and fitted once."""

    def __init__(self, cues: Cues, ignored: frozenset[str] = frozenset()) -> None:
        self._cues, self._ignored = cues, ignored
        self._known: dict[int, _Part] = {}

    @cached_property
    def without_articles(self) -> Parts:
        return Parts(self._cues, self._cues.articles)

    def weight(self, symbol: Symbol) -> float:
        if isinstance(symbol, Slot):
            return _SLOT_WEIGHT
        return _LIGHT_WEIGHT if symbol in self._cues.light_words else 1.0

    def of_rule(self, rule: Rule) -> _Part:
        return _choice([self._part(sentence) for sentence in rule.sentences])

    def _part(self, node: Node) -> _Part:
        if id(node) not in self._known:
            self._known[id(node)] = self._read(node)
        return self._known[id(node)]

    def _read(self, node: Node) -> _Part:
        match node:
            case Sequence(items):
                return _sequence([self._part(item) for item in items])
            case Choice(items):
                return _choice([self._part(item) for item in items])
            case Words(words):
                return _sequence([_leaf(word) for word in words if word not in self._ignored])
            case Slot():
                return _leaf(node)
            case Repeat(item):
                part = self._part(item)
                return replace(part, links=[*part.links, (part.lasts, part.firsts)])
            case AnyOrder(items):
                parts = [self._part(item) for item in items]
                return replace(
                    _choice(parts),
                    children=list(parts),
                    one_of=False,
                    optional=all(part.optional for part in parts),
                    links=[(before.lasts, after.firsts) for before, after in permutations(parts, 2)],
                )


class Outline:
    def __init__(self, rule: Rule, parts: Parts) -> None:
        self.rule, self.weight = rule, parts.weight
        self._parts, self._root = parts, parts.of_rule(rule)
        self.symbols = self._root.symbols

    @cached_property
    def slots(self) -> list[Slot]:
        slots = (symbol for symbol in self.symbols if isinstance(symbol, Slot))
        return sorted(slots, key=lambda slot: (slot.list_name, slot.name))

    @cached_property
    def slots_of(self) -> dict[str, list[Slot]]:
        """By list."""
        return {name: list(slots) for name, slots in groupby(self.slots, attrgetter("list_name"))}

    @cached_property
    def pairs(self) -> set[tuple[Symbol, Symbol]]:
        """That may be adjacent. BEGIN precedes the first."""
        pairs: set[tuple[Symbol, Symbol]] = set(product([BEGIN], self._root.firsts))
        queue, seen = [self._root], set[_Part]()
        for part in queue:
            for link in part.links:
                pairs.update(product(*link))
            fresh = {child for child in part.children if isinstance(child, _Part)} - seen
            seen |= fresh
            queue += fresh
        return pairs

    def fit(self, given: frozenset[Symbol]) -> Fit:
        return self._root.fit(given, self.weight)

    def leads(self, word: str, slot: Slot) -> bool:
        """Whether the word may introduce the slot, with or without an article between."""
        return (word, slot) in self._without_articles.pairs

    @cached_property
    def _without_articles(self) -> Outline:
        return Outline(self.rule, self._parts.without_articles)


def _choice(parts: list[_Part]) -> _Part:
    if len(parts) == 1:
        return parts[0]
    symbols, firsts, lasts = (
        frozenset().union(*map(attrgetter(side), parts)) for side in ("symbols", "firsts", "lasts")
    )
    return _Part(list(parts), True, symbols, firsts, lasts, any(part.optional for part in parts))


def _sequence(parts: list[_Part]) -> _Part:
    parts = [part for part in parts if part.symbols]
    if len(parts) == 1:
        return parts[0]
    whole = _Part([], False, frozenset(), frozenset(), frozenset(), True)
    for part in parts:
        whole.links += [(whole.lasts, part.firsts), *part.links]
        whole.children += [part] if part.one_of else part.children
        whole.symbols |= part.symbols
        whole.firsts |= part.firsts if whole.optional else frozenset()
        whole.lasts = part.lasts | whole.lasts if part.optional else part.lasts
        whole.optional &= part.optional
    return whole


def _leaf(symbol: Symbol) -> _Part:
    alone = frozenset([symbol])
    return _Part([symbol], False, alone, alone, alone, False)

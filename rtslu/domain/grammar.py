"""The compiled grammar, which serves both recognition and understanding.

The sentences are one small automaton whose slot arcs call the lists' own automata. A list is therefore
stored once however often it is used, and can be replaced without compiling the sentences again.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from rtslu.domain.automaton import START, Automaton
from rtslu.domain.language import Language, Token, joined
from rtslu.domain.tree import Domain, FreeText, Meaning, PatternList, Phrase, Rule, Slot, ValueList
from rtslu.frames import Context

# Typed numerals have several readings each, which would multiply along a string of them.
_MAX_READINGS = 64


class SlotArc(NamedTuple):
    slot: Slot
    target: int
    cost: float


class Span(NamedTuple):
    """tokens[start:end] are a value of a list."""

    start: int
    end: int
    list_name: str
    meaning: Meaning


@dataclass(frozen=True, eq=False)
class Grammar:
    domain: Domain
    top: Automaton  # The sentences' word arcs and final states.
    slot_arcs: list[tuple[SlotArc, ...]]  # Per state of `top`.
    endings: dict[int, tuple[Rule, ...]]  # The rules that each final state completes, in file order.
    lists: Mapping[str, Automaton]  # Every list but the free-text ones.
    _narrowed: dict[frozenset[Rule], Grammar] = field(default_factory=dict, init=False, repr=False)
    _values: dict[str, frozenset[str]] = field(default_factory=dict, init=False, repr=False)

    @property
    def language(self) -> Language:
        return self.domain.language

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        """The rules in force, in file order."""
        ending = {rule for rules in self.endings.values() for rule in rules}
        return tuple(rule for rule in self.domain.rules if rule in ending)

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        automata = [self.top, *self.lists.values()]
        words = [*(automaton.vocabulary() for automaton in automata), *self.domain.skip_words]
        return frozenset().union(*words)

    def is_free_text(self, list_name: str) -> bool:
        return isinstance(self.domain.lists[list_name], FreeText)

    @cached_property
    def has_free_text(self) -> bool:
        return any(map(self.is_free_text, self.domain.lists))

    def values(self, list_name: str) -> frozenset[str]:
        """As JSON. Only a list of values has any."""
        if list_name not in self._values:
            values = self.domain.lists[list_name]
            meanings = values.meanings.values() if isinstance(values, ValueList) else ()
            self._values[list_name] = frozenset(one.written for one in meanings)
        return self._values[list_name]

    def read(self, list_name: str, phrase: Phrase, now: datetime) -> Meaning | None:
        """The meaning of a phrase that the list's automaton accepts."""
        match self.domain.lists[list_name]:
            case ValueList(meanings):
                return meanings.get(phrase)
            case PatternList(read=read):
                return read(phrase, now)
            case FreeText():
                return Meaning(joined(phrase))

    def spans(self, tokens: Sequence[Token], now: datetime) -> list[Span]:
        """Every stretch of the tokens that is a value of a list. They may overlap."""
        return [
            span
            for list_name, automaton in self.lists.items()
            for start, token in enumerate(tokens)
            if any(reading[0] in automaton.arcs[START] for reading in token.readings)
            for span in self._spans_from(list_name, tokens, start, now)
        ]

    def _spans_from(self, name: str, tokens: Sequence[Token], start: int, now: datetime) -> Iterator[Span]:
        automaton = self.lists[name]
        paths: list[tuple[int, Phrase]] = [(START, ())]
        for index in range(start, len(tokens)):
            paths = [
                (target, phrase + reading)
                for state, phrase in paths
                for reading in tokens[index].readings
                if (target := automaton.follow(state, reading)) is not None
            ][:_MAX_READINGS]
            if not paths:
                return
            for state, phrase in paths:
                if state in automaton.finals and (meaning := self.read(name, phrase, now)):
                    yield Span(start, index + 1, name, meaning)
                    break

    def with_list(self, list_name: str, values: ValueList) -> Grammar:
        return replace(
            self,
            domain=replace(self.domain, lists={**self.domain.lists, list_name: values}),
            lists={**self.lists, list_name: Automaton.of_phrases(values.meanings)},
        )

    def within(self, context: Context) -> Grammar:
        """The part of the grammar that this context allows. Equal parts are the same object."""
        return self.only(frozenset(rule for rule, gate in self._gates.items() if gate.allows(context)))

    def only(self, rules: frozenset[Rule]) -> Grammar:
        """The grammar of these rules alone. States keep their numbers."""
        if len(rules) == len(self.rules):
            return self
        if rules not in self._narrowed:
            self._narrowed[rules] = self._narrow(rules)
        return self._narrowed[rules]

    @cached_property
    def _gates(self) -> dict[Rule, Rule]:
        """Each rule without the keys that list values supply, which only a parsed sentence can check."""
        listed = (values for values in self.domain.lists.values() if isinstance(values, ValueList))
        supplied = {
            key for values in listed for meaning in values.meanings.values() for key in meaning.context
        }
        return {
            rule: replace(
                rule,
                requires_context={
                    key: want for key, want in rule.requires_context.items() if key not in supplied
                },
            )
            for rule in self.rules
        }

    def _narrow(self, rules: frozenset[Rule]) -> Grammar:
        endings = {
            state: kept
            for state, ending in self.endings.items()
            if (kept := tuple(rule for rule in ending if rule in rules))
        }
        live, queue = set(endings), list(endings)
        for state in queue:
            fresh = self._sources[state] - live
            live |= fresh
            queue.extend(fresh)
        top = Automaton(
            [{word: arc for word, arc in arcs.items() if arc[0] in live} for arcs in self.top.arcs],
            {state: self.top.finals[state] for state in endings},
        )
        slot_arcs = [tuple(arc for arc in arcs if arc.target in live) for arcs in self.slot_arcs]
        return replace(self, top=top, slot_arcs=slot_arcs, endings=endings)

    @cached_property
    def _sources(self) -> list[set[int]]:
        sources: list[set[int]] = [set() for _ in self.slot_arcs]
        for state, (words, slots) in enumerate(zip(self.top.arcs, self.slot_arcs, strict=True)):
            for target in [arc[0] for arc in words.values()] + [arc.target for arc in slots]:
                sources[target].add(state)
        return sources

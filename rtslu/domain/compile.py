"""The grammar tree to minimal deterministic automata, by pynini."""

import math
from functools import cache
from itertools import pairwise

import pynini
import pywrapfst

from rtslu.domain.automaton import START, Automaton
from rtslu.domain.grammar import Grammar, SlotArc
from rtslu.domain.tree import (
    AnyOrder,
    Choice,
    Domain,
    Node,
    PatternList,
    Repeat,
    Rule,
    Sequence,
    Slot,
    ValueList,
    Words,
)
from rtslu.errors import DomainError

# Lists are compiled apart, so their values count toward neither.
MAX_EXPANDED_SIZE = 1_000_000
MAX_STATES = 100_000
_EPSILON = 0
_SILENT = Sequence(())
_SIMPLIFY = "Move long alternatives into lists, and use fewer or shorter (a;b;c) permutations."

_Label = str | Slot | Rule
_Arcs = list[list[tuple[_Label, int, float]]]


def compile_domain(domain: Domain) -> Grammar:
    _check_size(domain)
    builder = _Builder()
    for rule in domain.rules:
        spoken = builder.state()
        for sentence in rule.sentences:
            builder.add(sentence, builder.start, spoken)
        # A last arc that names the rule keeps rules apart when the automaton is minimised.
        builder.arc(spoken, builder.end, rule)
    arcs, _ = builder.finish(domain.source)
    order = {rule: index for index, rule in enumerate(domain.rules)}
    endings, finals = {}, {}
    for state, leaving in enumerate(arcs):
        ends = {label: cost for label, _, cost in leaving if isinstance(label, Rule)}
        if ends and state != START:  # Silence is never a sentence.
            endings[state] = tuple(sorted(ends, key=order.__getitem__))
            finals[state] = min(ends.values())
    slot_arcs = [
        tuple(SlotArc(label, target, cost) for label, target, cost in leaving if isinstance(label, Slot))
        for leaving in arcs
    ]
    lists = {
        name: Automaton.of_phrases(values.meanings)
        if isinstance(values, ValueList)
        else _compile_list(values)
        for name, values in domain.lists.items()
        if isinstance(values, ValueList | PatternList)
    }
    return Grammar(domain, _word_automaton(arcs, finals), slot_arcs, endings, lists)


def compile_pattern(node: Node) -> Automaton:
    builder = _Builder()
    builder.add(node, builder.start, builder.end)
    return _word_automaton(*builder.finish("a built-in list"))


@cache
def _compile_list(values: PatternList) -> Automaton:
    return compile_pattern(values.pattern)


def _word_automaton(arcs: _Arcs, finals: dict[int, float]) -> Automaton:
    words = [{label: (to, cost) for label, to, cost in leaving if isinstance(label, str)} for leaving in arcs]
    return Automaton(words, finals)


def _check_size(domain: Domain) -> None:
    sizes: dict[int, int] = {}  # Rules are shared between sentences, so each is measured once.

    def size(node: Node) -> int:
        if id(node) not in sizes:
            match node:
                case Sequence(items) | Choice(items):
                    sizes[id(node)] = max(1, sum(map(size, items)))
                case AnyOrder(items):
                    sizes[id(node)] = sum(map(size, items)) * 2 ** (len(items) - 1)
                case Repeat(item):
                    sizes[id(node)] = size(item)
                case Words() | Slot():
                    sizes[id(node)] = 1
        return sizes[id(node)]

    by_rule = {rule: sum(map(size, rule.sentences)) for rule in domain.rules}
    if sum(by_rule.values()) > MAX_EXPANDED_SIZE:
        largest = max(by_rule, key=by_rule.__getitem__)
        raise DomainError(
            f"{domain.source}: the grammar is too large: with its rules written out it passes the limit of "
            f"{MAX_EXPANDED_SIZE:,} words, most of them in the intent `{largest.intent}`. {_SIMPLIFY}"
        )


class _Builder:
    def __init__(self) -> None:
        self._fst = pynini.Fst()
        self._labels: dict[_Label, int] = {}
        self.start, self.end = self.state(), self.state()
        self._fst.set_start(self.start)
        self._fst.set_final(self.end)

    def state(self) -> int:
        return int(self._fst.add_state())

    def arc(self, source: int, target: int, label: _Label | None = None, cost: float = 0.0) -> None:
        number = _EPSILON if label is None else self._labels.setdefault(label, len(self._labels) + 1)
        self._fst.add_arc(source, pywrapfst.Arc(number, number, cost, target))

    def add(self, node: Node, source: int, target: int) -> None:
        match node:
            case Slot():
                self.arc(source, target, node)
            case Words(()) | Sequence(()):
                self.arc(source, target)
            case Words((word,)):
                self.arc(source, target, word)
            case Words(words):
                for word, link in zip(words, self._chain(source, target, len(words)), strict=True):
                    self.arc(*link, word)
            case Sequence(items):
                spoken = [item for item in items if item != _SILENT] or items
                for item, link in zip(spoken, self._chain(source, target, len(spoken)), strict=True):
                    self.add(item, *link)
            case Choice(items, ()):
                for item in items:
                    self.add(item, source, target)
            case Choice(items, weights):
                for item, weight in zip(items, weights, strict=True):
                    if weight > 0:
                        self.arc(source, chosen := self.state(), cost=math.log(max(weights) / weight))
                        self.add(item, chosen, target)
            case Repeat(item):
                first, last = self.state(), self.state()
                self.add(item, first, last)
                for link in ((source, first), (last, first), (last, target)):
                    self.arc(*link)
            case AnyOrder(items):
                # One state for each set of items said so far, instead of one path for each order.
                said = [source, *(self.state() for _ in range(2 ** len(items) - 2)), target]
                for mask, state in enumerate(said):
                    for index, item in enumerate(items):
                        if not mask & 1 << index:
                            self.add(item, state, said[mask | 1 << index])

    def _chain(self, source: int, target: int, length: int) -> list[tuple[int, int]]:
        return list(pairwise([source, *(self.state() for _ in range(length - 1)), target]))

    def finish(self, source: str) -> tuple[_Arcs, dict[int, float]]:
        fst = pynini.determinize(self._fst.rmepsilon(), nstate=MAX_STATES)
        if fst.num_states() >= MAX_STATES:
            raise DomainError(
                f"{source}: the grammar is too large: over the limit of {MAX_STATES:,} states. {_SIMPLIFY}"
            )
        if not fst.minimize().num_states():
            return [[]], {}
        labels = list(self._labels)
        states = sorted(fst.states(), key=lambda state: state != fst.start())
        numbers = {state: number for number, state in enumerate(states)}
        arcs = [
            [(labels[arc.ilabel - 1], numbers[arc.nextstate], float(arc.weight)) for arc in fst.arcs(state)]
            for state in states
        ]
        costs = (float(fst.final(state)) for state in states)
        return arcs, {state: cost for state, cost in enumerate(costs) if math.isfinite(cost)}

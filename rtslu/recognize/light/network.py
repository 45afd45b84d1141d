"""The grammar as one flat word network, shaped to what PocketSphinx's grammar search does well.

That search visits every state in every frame but shares the first phones of the arcs that leave a
state. So states are few: a list is minimised, or else each of its phrases becomes a single arc.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from rtslu.domain.automaton import START, Automaton
from rtslu.domain.grammar import Grammar
from rtslu.domain.tree import FreeText, PatternList, Phrase, ValueList
from rtslu.hypotheses import UNKNOWN_WORD

HESITATION: Phrase = ()
_EXIT = -1  # In a list's own arcs, the state that the list returns to.
_MAX_LIST_STATES = 150
# A list whose copies would be larger in all is shared by its uses, which may then swap their endings.
_MAX_COPIED_ARCS = 5000
_MAX_SKIP_ARCS = 3000
_SKIP_COST = 5.0  # Skip words and hesitations are rarer than any word of the sentence.
_UNKNOWN_COST = 4.0  # For each sound of free text: about one choice among forty.


class Arc(NamedTuple):
    source: int
    target: int
    words: Phrase
    cost: float


class ListNetwork(NamedTuple):
    """Entered at state 0, which no arc returns to, and left by the arcs to _EXIT."""

    states: int
    arcs: list[Arc]


@dataclass
class Network:
    """It starts at state 0."""

    states: int = 0
    arcs: list[Arc] = field(default_factory=list)
    # Jumps take no time. The search follows only one, so every chain of them is here as a single jump too.
    jumps: dict[int, dict[int, float]] = field(default_factory=lambda: defaultdict(dict))
    finals: set[int] = field(default_factory=set)
    # States reached by jumps alone, or left by them alone. A pause is spent on their other side.
    passages: set[int] = field(default_factory=set)

    def add_states(self, count: int) -> int:
        self.states += count
        return self.states - count


def list_networks(grammar: Grammar) -> dict[str, ListNetwork]:
    """The network of every list that a sentence uses."""
    used = sorted({arc.slot.list_name for arcs in grammar.slot_arcs for arc in arcs})
    return {name: _list_network(grammar, name) for name in used}


def build_network(grammar: Grammar, lists: dict[str, ListNetwork]) -> Network:
    network = Network()
    numbers = {state: network.add_states(1) for state in _reachable(grammar)}
    network.finals = {numbers[state] for state in grammar.endings if state in numbers}
    calls: dict[str, dict[int, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for state, source in numbers.items():
        for word, (target, cost) in grammar.top.arcs[state].items():
            network.arcs.append(Arc(source, numbers[target], (word,), cost))
        for slot, target, cost in grammar.slot_arcs[state]:
            calls[slot.list_name][numbers[target]][source] = cost
    _add_skips(network, grammar.domain.skip_words)
    exits = [_add_list(network, lists[name], callers) for name, callers in calls.items()]
    for state in filter(None, exits):
        for target in list(network.jumps[state]):
            network.jumps[state].update(network.jumps[target])
    return network


def _reachable(grammar: Grammar) -> list[int]:
    order, seen = [START], {START}
    for state in order:
        targets = [arc[0] for arc in grammar.top.arcs[state].values()]
        fresh = {*targets, *(arc.target for arc in grammar.slot_arcs[state])} - seen
        seen |= fresh
        order += sorted(fresh)
    return order


def _add_skips(network: Network, skip_words: tuple[Phrase, ...]) -> None:
    skips = (HESITATION, *skip_words)
    everywhere = network.states * len(skips) <= _MAX_SKIP_ARCS
    for state in range(network.states) if everywhere else sorted({START, *network.finals}):
        network.arcs += [Arc(state, state, words, _SKIP_COST) for words in skips]


def _add_list(network: Network, values: ListNetwork, callers: dict[int, dict[int, float]]) -> int | None:
    """Add a copy for each state that the list returns to, or else one, and return that one's exit."""
    if len(callers) == 1 or len(callers) * len(values.arcs) <= _MAX_COPIED_ARCS:
        for target, sources in callers.items():
            _add_copy(network, values, sources, target)
        return None
    shared_exit = network.add_states(1)
    network.passages.add(shared_exit)
    network.jumps[shared_exit] = dict.fromkeys(callers, 0.0)
    sources = {source: cost for sources in callers.values() for source, cost in sources.items()}
    _add_copy(network, values, sources, shared_exit)
    return shared_exit


def _add_copy(network: Network, values: ListNetwork, sources: dict[int, float], target: int) -> None:
    entry = network.add_states(values.states)
    network.passages.add(entry)
    for source, cost in sources.items():
        network.jumps[source][entry] = cost
    network.arcs += [
        Arc(entry + arc.source, target if arc.target == _EXIT else entry + arc.target, arc.words, arc.cost)
        for arc in values.arcs
    ]


def _list_network(grammar: Grammar, name: str) -> ListNetwork:
    match grammar.domain.lists[name]:
        case FreeText():
            steps = [(0, 1), (0, _EXIT), (1, 1), (1, _EXIT)]
            return ListNetwork(2, [Arc(*step, (UNKNOWN_WORD,), _UNKNOWN_COST) for step in steps])
        case PatternList():
            automaton = grammar.lists[name]
            choices = [math.log(len(arcs) or 1) for arcs in automaton.arcs]
            return _flatten(automaton, choices)
        case ValueList(meanings):
            cost = math.log(len(meanings) or 1)
            automaton = _minimise(Automaton.of_phrases(meanings))
            if len(automaton.arcs) <= _MAX_LIST_STATES:
                return _flatten(automaton, [cost] + [0.0] * (len(automaton.arcs) - 1))
            return ListNetwork(1, [Arc(0, _EXIT, phrase, cost) for phrase in meanings if phrase])


def _flatten(automaton: Automaton, leaving_costs: list[float]) -> ListNetwork:
    inner = sorted(
        {target for arcs in automaton.arcs for target, _ in arcs.values() if automaton.arcs[target]}
    )
    numbers = {state: number for number, state in enumerate(inner, 1)}

    def arcs_from(source: int, state: int) -> Iterator[Arc]:
        for word, (target, cost) in automaton.arcs[state].items():
            if target in numbers:
                yield Arc(source, numbers[target], (word,), cost + leaving_costs[state])
            if target in automaton.finals:
                yield Arc(source, _EXIT, (word,), cost + leaving_costs[state] + automaton.finals[target])

    states = [START, *inner]
    return ListNetwork(len(states), [arc for step in enumerate(states) for arc in arcs_from(*step)])


def _minimise(tree: Automaton) -> Automaton:
    """Merge the states of a prefix tree that have the same endings."""
    kinds: dict[tuple[bool, frozenset[tuple[str, int]]], int] = {}
    kind_of = [0] * len(tree.arcs)
    for state in reversed(range(len(tree.arcs))):  # A child comes after its parent.
        leaving = frozenset((word, kind_of[target]) for word, (target, _) in tree.arcs[state].items())
        kind_of[state] = kinds.setdefault((state in tree.finals, leaving), len(kinds))
    last = len(kinds) - 1  # The start's kind, which must become state 0.
    arcs = [{word: (last - kind, 0.0) for word, kind in sorted(leaving)} for _, leaving in reversed(kinds)]
    return Automaton(arcs, {last - kind: 0.0 for (final, _), kind in kinds.items() if final})

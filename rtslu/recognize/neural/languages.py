"""What each search may hear, word by word. Costs are in nats, on the scale of the acoustic score."""

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from rtslu.domain.automaton import START
from rtslu.domain.grammar import Grammar
from rtslu.domain.ngram import BEGIN, END, Trigram, class_token
from rtslu.domain.tree import Phrase, ValueList
from rtslu.hypotheses import UNKNOWN_WORD
from rtslu.recognize.neural.spellings import Spellings, WordTable

_SKIP_COST = 8.0
_TRIGRAM_WEIGHT = 0.7
_LIST_WEIGHT = 0.4  # Of the log of the number of choices.
_PATTERN_WORD_COST = 1.5


class Place(NamedTuple):
    """Where a word may begin: at a state of the language, or inside a list that returns to that state."""

    state: Hashable
    list_name: str | None = None
    list_state: int = START


ANY_WORDS = "any words"  # As a list's name.
Move = tuple[Place, float]


class Lists:
    """The words inside the grammar's lists. Every language shares them."""

    def __init__(self, grammar: Grammar, spellings: Spellings) -> None:
        self.spellings = spellings
        self._grammar = grammar
        self._firsts = {name: self._table(name, START) for name in grammar.lists}

    def enter(self, name: str, state: Hashable) -> Move:
        values = self._grammar.domain.lists[name]
        if self._grammar.is_free_text(name):
            return Place(state, ANY_WORDS), 0.0
        choices = len(values.meanings) if isinstance(values, ValueList) else 1
        return Place(state, name), _LIST_WEIGHT * math.log(max(choices, 1))

    def table(self, name: str, state: int) -> WordTable:
        return self._firsts[name] if state == START else self._table(name, state)

    def follow(self, name: str, place: Place, word: str) -> Iterator[Move]:
        automaton = self._grammar.lists[name]
        target, cost = automaton.arcs[place.list_state][word]
        cost += 0 if isinstance(self._grammar.domain.lists[name], ValueList) else _PATTERN_WORD_COST
        if automaton.arcs[target]:
            yield Place(place.state, name, target), cost
        if target in automaton.finals:
            yield Place(place.state), cost

    def _table(self, name: str, state: int) -> WordTable:
        return WordTable(self._grammar.lists[name].arcs[state], self.spellings)


class Language(Protocol):
    start: Place

    def table(self, state: Any) -> WordTable: ...

    def follow(self, state: Any, word: str) -> Iterator[tuple[Hashable, float]]: ...

    def calls(self, state: Any) -> Iterator[Move]:
        """The lists that may be entered."""

    def final_cost(self, state: Any) -> float | None: ...


class GrammarLanguage:
    """A state is one of the grammar's, and the rest of a skip phrase that has been begun."""

    def __init__(self, grammar: Grammar, lists: Lists) -> None:
        self.start = Place((START, ()))
        self._grammar, self._lists = grammar, lists
        cues = grammar.language.cues
        hesitations = sorted(cues.hesitations - cues.digit_hesitations)
        self._skips = [*grammar.domain.skip_words, *((word,) for word in hesitations)]

    def table(self, state: tuple[int, Phrase]) -> WordTable:
        at, rest = state
        words = rest[:1] or (*self._grammar.top.arcs[at], *(phrase[0] for phrase in self._skips))
        return WordTable(words, self._lists.spellings)

    def follow(self, state: tuple[int, Phrase], word: str) -> Iterator[tuple[Hashable, float]]:
        at, rest = state
        if rest:
            yield (at, rest[1:]), 0.0
            return
        if arc := self._grammar.top.arcs[at].get(word):
            yield (arc[0], ()), arc[1]
        yield from (((at, phrase[1:]), _SKIP_COST) for phrase in self._skips if phrase[0] == word)

    def calls(self, state: tuple[int, Phrase]) -> Iterator[Move]:
        for slot, target, cost in () if state[1] else self._grammar.slot_arcs[state[0]]:
            place, choice_cost = self._lists.enter(slot.list_name, (target, ()))
            yield place, cost + choice_cost

    def final_cost(self, state: tuple[int, Phrase]) -> float | None:
        return None if state[1] else self._grammar.top.finals.get(state[0])


class TrigramLanguage:
    """A state is the last two tokens. A word outside the vocabulary is heard as it is spelt."""

    def __init__(self, grammar: Grammar, trigram: Trigram, lists: Lists) -> None:
        self.start = Place((BEGIN,))
        self._trigram, self._lists = trigram, lists
        self._classes = {name: class_token(name) for name in grammar.domain.lists}
        self._table = WordTable((word for word in trigram.vocabulary if word[0] not in "<{"), lists.spellings)

    def table(self, state: Phrase) -> WordTable:
        return self._table

    def follow(self, state: Phrase, word: str) -> Iterator[tuple[Hashable, float]]:
        yield self._after(state, word), self._cost(state, word)

    def calls(self, state: Phrase) -> Iterator[Move]:
        yield Place((UNKNOWN_WORD,), ANY_WORDS), self._cost(state, UNKNOWN_WORD)
        for name, token in self._classes.items():
            if token in self._trigram.vocabulary:
                place, choice_cost = self._lists.enter(name, self._after(state, token))
                yield place, self._cost(state, token) + choice_cost

    def final_cost(self, state: Phrase) -> float:
        return self._cost(state, END)

    def _after(self, state: Phrase, token: str) -> Phrase:
        history = (state[-1], token)
        return history if history in self._trigram.backoffs else (token,)

    def _cost(self, state: Phrase, token: str) -> float:
        return -_TRIGRAM_WEIGHT * self._trigram.log_prob(state, token)


class KnownSentence:
    """A state is the number of its words that have been said."""

    start = Place(0)

    def __init__(self, words: Sequence[str]) -> None:
        self._words = words

    def table(self, state: int) -> WordTable:
        return WordTable(self._words[state : state + 1], {})

    def follow(self, state: int, word: str) -> Iterator[tuple[Hashable, float]]:
        yield state + 1, 0.0

    def calls(self, state: int) -> Iterator[Move]:
        return iter(())

    def final_cost(self, state: int) -> float | None:
        return 0.0 if state == len(self._words) else None


class OpenLanguage:
    start = Place(None, ANY_WORDS)

    def table(self, state: None) -> WordTable:
        return WordTable((), {})

    def follow(self, state: None, word: str) -> Iterator[tuple[Hashable, float]]:
        return iter(())

    def calls(self, state: None) -> Iterator[Move]:
        return iter(())

    def final_cost(self, state: None) -> float:
        return 0.0

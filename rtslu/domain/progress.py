"""How far through a sentence of the grammar the speaker is, for turn taking."""

from collections.abc import Hashable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from rtslu.domain.automaton import START
from rtslu.domain.grammar import Grammar
from rtslu.domain.tree import PatternList, Phrase, ValueList
from rtslu.frames import Situation


class Progress(Enum):
    CLOSED = auto()  # A whole sentence, which nothing can follow.
    OPEN = auto()  # A whole sentence, which may go on.
    PAUSING = auto()  # The same, inside digits, spelling or free text, where people pause.
    UNFINISHED = auto()
    OUTSIDE = auto()


class _Position(NamedTuple):
    """A state of the sentences or, inside a list, the state to return to and the list's own."""

    state: int
    list_name: str | None = None
    list_state: int = START


def _reached(grammar: Grammar, text: str) -> set[_Position]:
    tokens = grammar.language.tokenize(text)
    words = tuple(token.word for token in tokens)
    skippable = [*grammar.domain.skip_words, *((word,) for word in grammar.language.cues.hesitations)]
    reached: list[set[_Position]] = [{_Position(START)}, *(set() for _ in tokens)]
    for index, token in enumerate(tokens):
        for reading in token.readings:
            reached[index + 1] |= _follow(grammar, reached[index], reading)
        for phrase in skippable:
            if words[index : index + len(phrase)] == phrase:
                reached[index + len(phrase)] |= reached[index]
    return reached[-1]


def gist(grammar: Grammar, text: str) -> Hashable:
    """The same for two sentences that differ only in wording, such as "a" and "an"."""
    states = (at.state for at in _reached(grammar, text) if at.list_name is None)
    rules = frozenset(rule for state in states for rule in grammar.endings.get(state, ()))
    spans = grammar.spans(grammar.language.tokenize(text), Situation().now)
    return rules, tuple((span.list_name, span.meaning.written) for span in spans)


def is_nearly_full(grammar: Grammar, text: str) -> bool:
    """Whether at most one more slot can follow, and that from a list of values."""
    queue = [(at.state, 0) for at in _reached(grammar, text)]
    seen = set(queue)
    for state, filled in queue:
        slots = grammar.slot_arcs[state]
        if any(
            filled or not isinstance(grammar.domain.lists[arc.slot.list_name], ValueList) for arc in slots
        ):
            return False
        fresh = {
            *((arc[0], filled) for arc in grammar.top.arcs[state].values()),
            *((arc.target, 1) for arc in slots),
        }
        queue += fresh - seen
        seen |= fresh
    return True


def next_words(grammar: Grammar, text: str) -> set[str]:
    """Apart from free text."""
    words: set[str] = set()
    for at in _reached(grammar, text):
        names = (
            [at.list_name] if at.list_name else [arc.slot.list_name for arc in grammar.slot_arcs[at.state]]
        )
        words.update(*(grammar.lists[name].arcs[at.list_state] for name in names if name in grammar.lists))
        words.update(() if at.list_name else grammar.top.arcs[at.state])
    return words


def progress(grammar: Grammar, text: str) -> Progress:
    positions = _reached(grammar, text)
    if not any(at.list_name is None and at.state in grammar.endings for at in positions):
        return Progress.UNFINISHED if positions else Progress.OUTSIDE
    going_on = [at for at in positions if _can_go_on(grammar, at)]
    if any(at.list_name and _said_with_pauses(grammar, at.list_name) for at in going_on):
        return Progress.PAUSING
    return Progress.OPEN if going_on else Progress.CLOSED


def _follow(grammar: Grammar, positions: set[_Position], phrase: Phrase) -> set[_Position]:
    for word in phrase:
        positions = {after for at in positions for after in _step(grammar, at, word)}
    return positions


def _step(grammar: Grammar, at: _Position, word: str) -> Iterator[_Position]:
    if at.list_name is None:
        if arc := grammar.top.arcs[at.state].get(word):
            yield _Position(arc[0])
        for slot, target, _ in grammar.slot_arcs[at.state]:
            yield from _step(grammar, _Position(target, slot.list_name), word)
    elif grammar.is_free_text(at.list_name):
        yield from (at, _Position(at.state))
    elif arc := grammar.lists[at.list_name].arcs[at.list_state].get(word):
        yield at._replace(list_state=arc[0])
        if arc[0] in grammar.lists[at.list_name].finals:
            yield _Position(at.state)


def _can_go_on(grammar: Grammar, at: _Position) -> bool:
    if at.list_name is None:
        return bool(grammar.top.arcs[at.state] or grammar.slot_arcs[at.state])
    return grammar.is_free_text(at.list_name) or bool(grammar.lists[at.list_name].arcs[at.list_state])


def _said_with_pauses(grammar: Grammar, list_name: str) -> bool:
    values = grammar.domain.lists[list_name]
    return values.said_with_pauses if isinstance(values, PatternList) else grammar.is_free_text(list_name)

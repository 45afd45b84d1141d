"""FST and weighted FST understanding: one parser, with two settings of its costs."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from rtslu.domain.automaton import START
from rtslu.domain.grammar import SlotArc, Span
from rtslu.domain.tree import Meaning, Rule
from rtslu.frames import Context, Situation
from rtslu.hypotheses import Hypothesis, Recognition
from rtslu.understand.matches import Filled, Match, context_with, frames_of
from rtslu.understand.reading import Parse, Reading, read_nbest
from rtslu.understand.sentence import Sentence, SentenceReader

# What a skipped word costs: the same for all, or more for a long one, or for one that was surely heard.
Scheme = Literal["constant", "length", "confidence"]
SCHEMES: tuple[Scheme, ...] = ("constant", "length", "confidence")
_SKIP_WORD, _NEXT_SENTENCE, _FREE_WORD = 0.1, 0.2, 0.9
_BEAM = 6.0
_TIE = 1e-9


@dataclass(frozen=True)
class Costs:
    filler: float = math.inf  # A word that the grammar does not have here.
    harmless_filler: float = math.inf
    missing: float = math.inf  # A word of the grammar that was not said.
    missing_light: float = math.inf
    most_missing: float = 0.0  # In a row.


EXACT = Costs()
WEIGHTED = Costs(filler=1.5, harmless_filler=0.3, missing=2.0, missing_light=0.3, most_missing=2.7)


class _Reach(NamedTuple):
    """What may come next at a state, and the cost of the words left out to get there."""

    words: dict[str, list[tuple[int, float]]]
    slots: dict[str, list[SlotArc]]  # By list.
    free_slots: list[SlotArc]
    endings: list[tuple[Rule, float]]


class _Item(NamedTuple):
    cost: float
    done: tuple[Match, ...] = ()
    filled: tuple[Filled, ...] = ()
    start: int = 0
    end: int = 0  # Of the last token that the open sentence took.


class Parser:
    def __init__(self, name: str, reader: SentenceReader, costs: Costs, scheme: Scheme = "constant") -> None:
        self.name = name
        self._reader, self._costs, self._scheme = reader, costs, scheme
        self._reaches: dict[int, _Reach] = {}
        self._weighted = costs != EXACT
        self._exact = Parser("fst", reader, EXACT) if self._weighted else None

    def understand(self, recognition: Recognition, situation: Situation) -> Reading | None:
        return read_nbest(recognition, lambda hypothesis: self.parse(hypothesis, situation))

    def parse(self, hypothesis: Hypothesis, situation: Situation) -> Parse | None:
        sentence = self._reader.read(hypothesis.text, situation.now)
        exact = self._exact and self._exact.parse(hypothesis, situation)
        # Nothing beats one whole sentence, except that free text may hold a filler.
        if exact and not exact.signals["sentences"] and not exact.free_slots:
            return exact
        key = self.name, self._scheme, situation.key
        if self._scheme == "confidence":
            return self._parse(sentence, hypothesis, situation.context)
        if key not in sentence.memo:
            sentence.memo[key] = self._parse(sentence, hypothesis, situation.context)
        parse: Parse | None = sentence.memo[key]
        return parse

    def _parse(self, sentence: Sentence, hypothesis: Hypothesis, context: Context) -> Parse | None:
        fillers, grammar = self._filler_costs(sentence, hypothesis), self._reader.grammar
        best = self._search(sentence, fillers, context)
        if not best:
            return None
        joins = (_is_joined(sentence, one, other.start) for one, other in pairwise(best.done))
        # What looks like another command may be part of free text, unless something sets it apart.
        if not self._weighted and grammar.has_free_text and not all(joins):
            best = self._search(sentence, fillers, context, joined_only=True) or best
        filled = (one for match in best.done for one in match.filled)
        free = [(slot, span) for slot, span in filled if grammar.is_free_text(slot.list_name)]
        cost = best.cost - _NEXT_SENTENCE
        return Parse(
            frames_of(self._reader, sentence, best.done, context),
            # Its length chooses among a sentence's parses, but must not choose "lunches" over "lunch is".
            cost - sum(_FREE_WORD * (span.end - span.start - 1) for _, span in free),
            {"cost": math.log1p(max(cost, 0)), "sentences": len(best.done) - 1},
            frozenset(slot.name for slot, _ in free),
        )

    def _search(
        self, sentence: Sentence, fillers: list[float], context: Context, joined_only: bool = False
    ) -> _Item | None:
        beam = _BEAM if self._weighted else math.inf  # Long free text may be the only exact parse.
        chart: list[dict[int, _Item]] = [{START: _Item(0.0)}, *({} for _ in fillers)]
        for index, items in enumerate(chart):
            self._end_sentences(items, context)
            if index == len(fillers):
                break
            limit = min((item.cost for item in items.values()), default=0.0) + beam
            for state, item in items.items():
                if item.cost <= limit:
                    is_held = joined_only and state == START and item.done
                    for end, target, moved in self._moves(sentence, index, state, item, fillers[index]):
                        if is_held and target != START and not _is_joined(sentence, item.done[-1], index):
                            continue
                        if target not in chart[end] or moved.cost < chart[end][target].cost:
                            chart[end][target] = moved
        best = chart[-1].get(START)
        return best if best and best.done else None

    def _filler_costs(self, sentence: Sentence, hypothesis: Hypothesis) -> list[float]:
        sure = dict(zip(hypothesis.text.split(), hypothesis.word_confidences, strict=False))
        costs = []
        for word, harmless in zip(sentence.words, sentence.harmless, strict=True):
            scale = {"constant": 1, "length": 0.4 + len(word) / 8, "confidence": 0.2 + sure.get(word, 0.8)}
            costs.append(
                self._costs.harmless_filler if harmless else self._costs.filler * scale[self._scheme]
            )
        return costs

    def _end_sentences(self, items: dict[int, _Item], context: Context) -> None:
        for state, item in list(items.items()):
            for rule, cost in self._reach(state).endings if state != START else ():
                total = item.cost + cost + _NEXT_SENTENCE
                held = items.get(START)
                if held and total > held.cost + _TIE:
                    continue
                match = Match(rule, item.filled, item.start, item.end)
                if held and total > held.cost - _TIE and not self._outranks(match, held):
                    continue
                if rule.allows(context_with(item.filled, context)):
                    items[START] = _Item(total, (*item.done, match))

    def _outranks(self, match: Match, held: _Item) -> bool:
        """Of two exact readings of the same words."""
        if self._weighted or not held.done or held.done[-1][2:] != match[2:]:
            return False
        return self._rank(match) < self._rank(held.done[-1])

    def _rank(self, match: Match) -> tuple[int, int, int]:
        """A value with a context of its own is one particular thing: the lamp that is named "hall light"."""
        spans = [span for _, span in match.filled]
        named = sum(span.end - span.start for span in spans if span.meaning.context)
        return (
            -named,
            sum(span.end - span.start for span in spans),
            self._reader.grammar.rules.index(match.rule),
        )

    def _moves(
        self, sentence: Sentence, index: int, state: int, item: _Item, filler: float
    ) -> Iterator[tuple[int, int, _Item]]:
        def take(end: int, cost: float, *filled: Filled) -> _Item:
            start = index if state == START else item.start
            return _Item(item.cost + cost, item.done, item.filled + filled, start, end)

        reach, top = self._reach(state), self._reader.grammar.top
        for reading in sentence.tokens[index].readings:
            for first, cost in reach.words.get(reading[0], ()):
                if (target := top.follow(first, reading[1:])) is not None:
                    yield index + 1, target, take(index + 1, cost)
        is_refused = sentence.refusals.get(index, -1) >= item.end  # And the grammar did not take that word.
        for span in () if is_refused else sentence.spans_from.get(index, ()):
            for slot, target, cost in reach.slots.get(span.list_name, ()):
                yield span.end, target, take(span.end, cost, (slot, span))
        for slot, target, cost in reach.free_slots:
            for end in range(index + 1, len(sentence.tokens) + 1):
                span = Span(index, end, slot.list_name, Meaning(sentence.written(index, end)))
                yield end, target, take(end, cost + _FREE_WORD * (end - index), (slot, span))
        for end in sentence.skips.get(index, ()):
            # Dearer than a sentence, for a skip word that is also a command.
            yield end, state, item._replace(cost=item.cost + _SKIP_WORD + _NEXT_SENTENCE)
        if state == START and item.done and sentence.words[index] in self._reader.cues.connectives:
            filler = _SKIP_WORD
        if filler < math.inf:
            yield index + 1, state, item._replace(cost=item.cost + filler)

    def _reach(self, state: int) -> _Reach:
        if state not in self._reaches:
            self._reaches[state] = self._explore(state)
        return self._reaches[state]

    def _explore(self, origin: int) -> _Reach:
        grammar, reach = self._reader.grammar, _Reach({}, {}, [], [])
        queue, seen = [(0.0, origin)], set()
        while queue:
            cost, state = heapq.heappop(queue)
            if state in seen:
                continue
            seen.add(state)
            reach.endings.extend((rule, cost) for rule in grammar.endings.get(state, ()))
            for arc in grammar.slot_arcs[state]:
                if not grammar.is_free_text(arc.slot.list_name):
                    reach.slots.setdefault(arc.slot.list_name, []).append(arc._replace(cost=cost))
                elif not cost:  # Without the words before it, free text would match anything.
                    reach.free_slots.append(arc._replace(cost=cost))
            for word, (target, _) in grammar.top.arcs[state].items():
                reach.words.setdefault(word, []).append((target, cost))
                further = cost + (
                    self._costs.missing_light
                    if word in self._reader.cues.light_words
                    else self._costs.missing
                )
                if further <= self._costs.most_missing:
                    heapq.heappush(queue, (further, target))
        return reach


def _is_joined(sentence: Sentence, before: Match, start: int) -> bool:
    """Whether a connective or a pause comes between a match and the next."""
    between = range(before.end, start + 1)
    return any(sentence.pauses[at] or sentence.words[at] in sentence.cues.connectives for at in between)

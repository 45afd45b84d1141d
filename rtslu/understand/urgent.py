"""Finds an urgent command anywhere in what was heard, whatever the context."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rtslu.domain.automaton import START
from rtslu.domain.grammar import Grammar
from rtslu.domain.progress import Progress, progress
from rtslu.frames import Frame, Situation
from rtslu.hypotheses import Hypothesis, Recognition, engine_of
from rtslu.understand.parser import EXACT, Parser
from rtslu.understand.sentence import SentenceReader

_MAX_GAP = {"neural": 2.0, "light": 0.0}  # Nats behind the domain-free search.


class Alarm(NamedTuple):
    text: str
    frames: tuple[Frame, ...]
    confidence: float
    recognizer: str
    is_last: bool  # No word was heard after it.


class UrgentSpotter:
    def __init__(self, grammar: Grammar) -> None:
        urgent = {rule for rule in grammar.rules if rule.intent in grammar.domain.urgent}
        self._grammar = grammar.only(frozenset(urgent))
        # Its sentences, without the contexts that they would need in a turn of their own.
        free = {rule: replace(rule, requires_context={}, excludes_context={}) for rule in self._grammar.rules}
        endings = {
            state: tuple(map(free.__getitem__, rules)) for state, rules in self._grammar.endings.items()
        }
        domain = replace(grammar.domain, rules=tuple(free.values()), skip_words=())
        self._parser = Parser(
            "urgent", SentenceReader(replace(self._grammar, domain=domain, endings=endings)), EXACT
        )
        self._values = SentenceReader(grammar)

    def spot(
        self, recognitions: Sequence[Recognition], situation: Situation, from_start: bool
    ) -> Alarm | None:
        """Unless the audio is `from_start` of the turn, its first word may have lost a "don't"."""
        alarms = []
        for heard in recognitions:
            limit = _MAX_GAP.get(engine_of(heard.name), 0.0)
            found = [
                Alarm(*match, posterior, heard.name, hypothesis.text.endswith(match[0]))
                for hypothesis, posterior in zip(heard.hypotheses, heard.posteriors, strict=True)
                if (heard.verification or 0.0) - (hypothesis.acoustic or 0.0) <= limit
                and (match := self.find(hypothesis.text, situation, from_start))
            ]
            if found and not heard.name.endswith("/grammar"):  # That one cannot hear the words around it.
                alarms.append(found[0]._replace(confidence=min(sum(one.confidence for one in found), 0.99)))
        return max(alarms, key=lambda alarm: alarm.confidence, default=None)

    def find(self, text: str, situation: Situation, from_start: bool) -> tuple[str, tuple[Frame, ...]] | None:
        words = text.split()
        for start in range(not from_start, len(words)):
            if words[start] not in self._grammar.top.arcs[START] and not self._grammar.slot_arcs[START]:
                continue
            if any(
                self._values.cues.not_before_a_command.length_at(words, at) == start - at
                for at in range(start)
            ):
                continue
            ends = range(start + 1, len(words) + 1)
            for end in reversed([end for end in ends if self._is_whole(" ".join(words[start:end]))]):
                parse = self._parser.parse(Hypothesis(" ".join(words[start:end])), situation)
                spans = self._values.read(text, situation.now).spans
                in_a_name = any(one.start <= start < one.end and one[:2] != (start, end) for one in spans)
                if not parse or self._values.cues.not_after_a_command.intersection(words[end : end + 1]):
                    continue
                if not in_a_name or any(frame.slots for frame in parse.frames):
                    return " ".join(words[start:end]), parse.frames
        return None

    def _is_whole(self, text: str) -> bool:
        return progress(self._grammar, text) not in (Progress.UNFINISHED, Progress.OUTSIDE)

"""A text as every understanding model sees it: without hesitations and corrections, and with its values."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any

from rtslu.domain.grammar import Grammar, Span
from rtslu.domain.language import Cues, Token
from rtslu.frames import Evidence
from rtslu.understand.outline import Outline, Parts
from rtslu.understand.repairs import retracted

MAX_TOKENS = 120  # Twice what anyone says in the longest turn.
_PAUSE = re.compile(r"[,;.!?\u2026\u2014]| - ")


@dataclass(eq=False)
class Sentence:
    cues: Cues
    text: str
    tokens: tuple[Token, ...]
    spans: list[Span]
    skips: dict[int, list[int]]  # Where the domain's skip phrases start, and where they end.
    repaired: bool = False
    memo: dict[Any, Any] = field(default_factory=dict)  # What the models have worked out about it.

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(token.word for token in self.tokens)

    @cached_property
    def spoken(self) -> list[frozenset[str]]:
        """The words that each token may stand for."""
        return [frozenset(word for reading in token.readings for word in reading) for token in self.tokens]

    @cached_property
    def spans_from(self) -> dict[int, list[Span]]:
        starts: dict[int, list[Span]] = {}
        for span in self.spans:
            starts.setdefault(span.start, []).append(span)
        return starts

    @cached_property
    def pauses(self) -> list[bool]:
        """Whether punctuation comes before each token, and after the last."""
        pairs = zip(self.tokens, self.tokens[1:], strict=False)
        return [False, *(bool(_PAUSE.search(self.text, one.end, other.start)) for one, other in pairs), True]

    @cached_property
    def longest_spans(self) -> list[Span]:
        """Those inside no longer one, in spoken order."""
        kept: list[Span] = []
        for span in sorted(self.spans, key=lambda span: (span.start, -span.end)):
            if (
                span.end - span.start == 1 < len(self.words)
                and self.words[span.start] in self.cues.one_letter_words
            ):
                continue
            if not kept or span.end > kept[-1].end or span[:2] == kept[-1][:2]:
                kept.append(span)
        return kept

    @cached_property
    def refusals(self) -> dict[int, int]:
        """For each token of a value as in "... without sugar", the place of the negative word."""
        return {
            index: span.start - 1
            for span in self.longest_spans
            if span.start > 1 and self.words[span.start - 1] in self.cues.plain_negators
            for index in range(span.start, span.end)
        }

    @cached_property
    def harmless(self) -> list[bool]:
        """Politeness, ways of asking, skip words and stutters."""
        marks = [False] * len(self.words)
        for index, word in enumerate(self.words):
            length = self.cues.harmless.length_at(self.words, index)
            if (
                word in self.cues.filler_verbs
                and index
                and self.cues.statements.length_at(self.words, index - 1)
            ):
                length = 0
            for end in (index + length, *self.skips.get(index, ())):
                marks[index:end] = [True] * (end - index)
            marks[index] |= self.words[index + 1 : index + 2] == (word,) and word not in self._in_values
        return marks

    @cached_property
    def clauses(self) -> list[int]:
        """Each token's clause. "And" begins one, unless it only adds a value."""
        starts = {span.start for span in self.longest_spans}
        inside = {index for span in self.longest_spans for index in range(span.start, span.end)}
        numbers, number = [], 0
        for index, word in enumerate(self.words):
            number += word in self.cues.connectives and index not in inside and index + 1 not in starts
            numbers.append(number)
        return numbers

    @cached_property
    def _in_values(self) -> set[str]:
        return {word for span in self.spans for word in self.words[span.start : span.end]}

    def lead(self, index: int) -> str:
        """The word before a token, past any article."""
        return next((word for word in reversed(self.words[:index]) if word not in self.cues.articles), "")

    def written(self, start: int, end: int) -> str:
        return self.text[self.tokens[start].start : self.tokens[end - 1].end]

    def evidence(self, span: Span) -> Evidence:
        return Evidence(self.written(span.start, span.end), ambiguous=span.meaning.ambiguous)


class SentenceReader:
    """One for each grammar, shared by its models, so that each sentence is analysed once."""

    def __init__(self, grammar: Grammar, remembered: int = 512) -> None:
        self.grammar, self.cues = grammar, grammar.language.cues
        self._hesitations = self.cues.hesitations - grammar.vocabulary
        self._read = lru_cache(remembered)(self._analyse)

    @cached_property
    def outlines(self) -> list[Outline]:
        parts = Parts(self.cues)
        return [Outline(rule, parts) for rule in self.grammar.rules]

    def read(self, text: str, now: datetime) -> Sentence:
        return self._read(text, now.replace(second=0, microsecond=0))

    def _analyse(self, text: str, now: datetime) -> Sentence:
        tokens = tuple(
            token for token in self.grammar.language.tokenize(text) if token.word not in self._hesitations
        )
        sentence = self._sentence(text, tokens if len(tokens) <= MAX_TOKENS else (), now)
        while gone := retracted(
            self.cues, sentence.words, sentence.pauses, sentence.longest_spans, self._may_follow
        ):
            kept = tuple(token for index, token in enumerate(sentence.tokens) if index not in gone)
            sentence = self._sentence(text, kept, now)
            sentence.repaired = True
        return sentence

    def _sentence(self, text: str, tokens: tuple[Token, ...], now: datetime) -> Sentence:
        words = tuple(token.word for token in tokens)
        skips: dict[int, list[int]] = {}
        for phrase in self.grammar.domain.skip_words:
            for index in range(len(words)) if phrase[0] in words else ():
                if words[index : index + len(phrase)] == phrase:
                    skips.setdefault(index, []).append(index + len(phrase))
        return Sentence(self.cues, text, tokens, self.grammar.spans(tokens, now), skips)

    def _may_follow(self, list_name: str, word: str) -> bool:
        return any(
            (slot, word) in outline.pairs
            for outline in self.outlines
            for slot in outline.slots
            if slot.list_name == list_name
        )

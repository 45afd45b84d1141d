"""Labelled utterances, prepared once for every model and every fold."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import cycle, islice
from random import Random
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from rtslu.corpus import Utterance
from rtslu.domain.grammar import Grammar
from rtslu.frames import Concept, Frame, Situation, Value
from rtslu.hypotheses import TYPED, Recognition
from rtslu.understand.learned.features import View, view_of
from rtslu.understand.sentence import Sentence, SentenceReader

SlotLists = dict[tuple[str, str], set[str]]  # The lists behind each (intent, slot).


class Segment(NamedTuple):
    start: int
    end: int
    concept: Concept


def slot_lists(reader: SentenceReader) -> SlotLists:
    found: SlotLists = {}
    for outline in reader.outlines:
        for slot in outline.slots:
            if slot.name:
                found.setdefault((outline.rule.intent, slot.name), set()).add(slot.list_name)
    return found


def is_listed(grammar: Grammar, lists: set[str]) -> bool:
    """Whether a slot with these lists takes its values from them, and not from the words as said."""
    return bool(lists) and not any(map(grammar.is_free_text, lists))


@dataclass(eq=False)
class Lesson:
    utterance: Utterance
    reader: SentenceReader
    situation: Situation
    weight: float = 1.0
    heard: Sequence[Recognition] = ()  # What recognizers made of it.

    @property
    def frames(self) -> tuple[Frame, ...]:
        return self.utterance.frames or ()

    @cached_property
    def sentence(self) -> Sentence:
        """The transcript or, failing that, the best hypothesis."""
        heard = (one.text for found in self.heard for one in found.hypotheses)
        return self.reader.read(self.utterance.text or next(heard, ""), self.situation.now)

    @cached_property
    def view(self) -> View:
        return view_of(self.reader, Recognition.typed(self.sentence.text), self.situation)

    @cached_property
    def mishearings(self) -> list[Mishearing]:
        return [
            Mishearing(
                replace(self.utterance, text=None, spans=None), self.reader, self.situation, 1, [one], self
            )
            for one in self.heard
        ]

    def mixed(self, noise: float) -> list[Weighted]:
        """The transcript, and what was heard with a share `noise` of the weight."""
        noise = 0.0 if not self.heard else noise if self.utterance.text else 1.0
        noisy = [Weighted(one, self.weight * noise / len(self.heard)) for one in self.mishearings]
        return [one for one in (Weighted(self, self.weight * (1 - noise)), *noisy) if one.weight]

    @cached_property
    def segments(self) -> list[Segment]:
        return self._find_segments()

    def _find_segments(self) -> list[Segment]:
        marked = sorted(self.utterance.spans or ())
        segments: list[Segment] = []
        for frame in self.frames:
            for slot, value in frame.slots.items():
                places = self._places(slot, value, marked)
                free = (one for one in places if all(one[1] <= s.start or s.end <= one[0] for s in segments))
                if place := next(free, None):
                    segments.append(Segment(*place, frame.concept(slot)))
        return sorted(segments)

    def _places(self, slot: str, value: Value, marked: list[tuple[int, int, str]]) -> list[tuple[int, int]]:
        sentence = self.sentence
        if any(name == slot for _, _, name in marked):
            covered = (
                [at for at, token in enumerate(sentence.tokens) if token.start < end and start < token.end]
                for start, end, name in marked
                if name == slot
            )
            return [(indices[0], indices[-1] + 1) for indices in covered if indices]
        spans = [span for span in sentence.spans if span.meaning.value == value]
        if spans:
            return [span[:2] for span in sorted(spans, key=lambda span: span.start - span.end)]
        written = value if isinstance(value, str) else json.dumps(value)
        words = tuple(token.word for token in self.reader.grammar.language.tokenize(written))
        starts = range(len(sentence.words)) if words else ()
        return [(at, at + len(words)) for at in starts if sentence.words[at : at + len(words)] == words]


@dataclass(eq=False)
class Mishearing(Lesson):
    """One recognizer's output, with the labels carried over from the transcript by alignment."""

    original: Lesson | None = None

    @cached_property
    def view(self) -> View:
        return view_of(self.reader, self.heard[0], self.situation)

    @cached_property
    def segments(self) -> list[Segment]:
        segments = self._find_segments()
        if not self.original:
            return segments
        found = {one.concept for one in segments}
        taken = {at for one in segments for at in range(one.start, one.end)}
        counterparts = {
            source: target
            for block in Levenshtein.opcodes(self.original.sentence.words, self.sentence.words)
            for source, target in zip(
                range(block.src_start, block.src_end), range(block.dest_start, block.dest_end), strict=False
            )
        }
        for start, end, concept in self.original.segments:
            places = [counterparts[at] for at in range(start, end) if at in counterparts]
            if places and concept not in found and taken.isdisjoint(range(places[0], places[-1] + 1)):
                segments.append(Segment(places[0], places[-1] + 1, concept))
        return sorted(segments)


class Weighted(NamedTuple):
    lesson: Lesson
    weight: float


def recombined(lessons: Sequence[Lesson], count: int) -> list[Lesson]:
    """More sentences, with each value swapped for another of its slot, so that context counts."""
    said: dict[tuple[str, str], list[str]] = {}
    for lesson in lessons:
        for start, end, (intent, slot, _) in lesson.segments:
            said.setdefault((intent, slot), []).append(lesson.sentence.written(start, end))
    random, made = Random(0), []
    for lesson in islice(cycle(lessons), count):
        sentence, text, done = lesson.sentence, "", 0
        frames, spans = [], []
        for start, end, (intent, slot, _) in lesson.segments:
            value = random.choice(said[intent, slot])
            text += sentence.text[done : sentence.tokens[start].start]
            frames.append(Frame(intent, {slot: value}))
            spans.append((len(text), len(text) + len(value), slot))
            text, done = text + value, sentence.tokens[end - 1].end
        utterance = Utterance(text=text + sentence.text[done:], frames=tuple(frames), spans=tuple(spans))
        made.append(Lesson(utterance, lesson.reader, lesson.situation))
    return made


def lessons_of(
    reader: SentenceReader, utterances: list[Utterance], weight: float = 1.0, now: datetime | None = None
) -> list[Lesson]:
    return [
        Lesson(one, reader, one.situation(now), weight, telling(one.recognitions())) for one in utterances
    ]


def telling(recognitions: Sequence[Recognition]) -> list[Recognition]:
    """Those worth learning from. A grammar search hears a command in anything."""
    return [
        one
        for one in recognitions
        if one.hypotheses and one.name != TYPED and not one.name.endswith("/grammar")
    ]

"""Labelled utterances, prepared once for every model and every fold."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import cycle, islice
from random import Random
from typing import NamedTuple

from rtslu.corpus import Utterance
from rtslu.domain.grammar import Grammar
from rtslu.domain.spoken import tokenize
from rtslu.frames import Concept, Frame, Situation, Value
from rtslu.hypotheses import Recognition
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

    @property
    def frames(self) -> tuple[Frame, ...]:
        return self.utterance.frames or ()

    @cached_property
    def sentence(self) -> Sentence:
        """The transcript or, failing that, the best hypothesis."""
        heard = (one.text for found in self.utterance.recognitions() for one in found.hypotheses)
        return self.reader.read(self.utterance.text or next(heard, ""), self.situation.now)

    @cached_property
    def views(self) -> list[View]:
        """What the classifier learns from: each n-best list, and the transcript."""
        heard = self.utterance.recognitions()
        if self.utterance.nbest and self.utterance.text:
            heard.append(Recognition.typed(self.utterance.text))
        return [view_of(self.reader, recognition, self.situation) for recognition in heard]

    @cached_property
    def segments(self) -> list[Segment]:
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
        words = tuple(
            token.word for token in tokenize(value if isinstance(value, str) else json.dumps(value))
        )
        starts = range(len(sentence.words)) if words else ()
        return [(at, at + len(words)) for at in starts if sentence.words[at : at + len(words)] == words]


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
        made.append(replace(lesson, utterance=utterance))
    return made


def lessons_of(
    reader: SentenceReader, utterances: list[Utterance], weight: float = 1.0, now: datetime | None = None
) -> list[Lesson]:
    return [Lesson(one, reader, one.situation(now), weight) for one in utterances]

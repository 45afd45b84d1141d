"""Finds the rule and the words behind a frame, whichever model gave it."""

from dataclasses import dataclass

from rtslu.domain.grammar import Span
from rtslu.domain.tree import Meaning, Slot
from rtslu.frames import Context, Frame
from rtslu.understand.matches import Filled, context_with
from rtslu.understand.outline import Fit, Outline, Symbol
from rtslu.understand.sentence import Sentence, SentenceReader


@dataclass(frozen=True)
class Grounds:
    frame: Frame
    outline: Outline | None  # None if no rule in force gives such a frame.
    filled: list[Filled]
    fit: Fit
    unsupported: int  # Slots whose value is not in the sentence.


def ground(
    reader: SentenceReader, sentence: Sentence, frames: tuple[Frame, ...], context: Context
) -> list[Grounds]:
    used: set[int] = set()
    found = []
    for frame in frames:
        options = (
            _ground(reader, sentence, frame, outline, used, context)
            for outline in reader.outlines
            if outline.rule.intent == frame.intent
        )
        quoted = [one for name in frame.evidence if (one := _quoted(sentence, frame, Slot("", name), used))]
        ruleless = Grounds(frame, None, quoted, Fit(0.0), max(len(frame.slots), 1))
        best = min(filter(None, options), key=lambda one: (one.unsupported, -one.fit.gain), default=ruleless)
        used.update(index for _, span in best.filled for index in range(span.start, span.end))
        found.append(best)
    return found


def words_outside(sentence: Sentence, filled: list[Filled]) -> set[Symbol]:
    taken = {index for _, span in filled for index in range(span.start, span.end)}
    return {word for index, words in enumerate(sentence.spoken) if index not in taken for word in words}


def _ground(
    reader: SentenceReader,
    sentence: Sentence,
    frame: Frame,
    outline: Outline,
    used: set[int],
    context: Context,
) -> Grounds | None:
    filled: list[Filled] = []
    taken = set(used)
    for name in frame.slots:
        if one := _locate(reader, sentence, frame, outline, name, taken):
            filled.append(one)
            taken.update(range(one[1].start, one[1].end))
    unnamed = (slot for slot in outline.slots if not slot.name)
    filled += [
        (slot, span) for slot in unnamed for span in sentence.spans if span.list_name == slot.list_name
    ]
    context = context_with(filled, context)
    fixed = outline.rule.fixed_slots(context)
    said = {slot.name for slot, _ in filled}
    if not outline.rule.allows(context) or any(
        frame.slots.get(name) != value for name, value in fixed.items() if name not in said
    ):
        return None
    fit = outline.fit(frozenset(words_outside(sentence, filled).union(slot for slot, _ in filled)))
    return Grounds(frame, outline, filled, fit, len(frame.slots.keys() - said - fixed.keys()))


def _locate(
    reader: SentenceReader, sentence: Sentence, frame: Frame, outline: Outline, name: str, taken: set[int]
) -> Filled | None:
    options = []
    for slot in outline.slots:
        if slot.name == name and reader.grammar.is_free_text(slot.list_name):
            return _quoted(sentence, frame, slot, taken)
        options += [
            (slot, span)
            for span in (sentence.spans if slot.name == name else ())
            if span.list_name == slot.list_name
            and span.meaning.value == frame.slots[name]
            and taken.isdisjoint(range(span.start, span.end))
        ]

    def merit(one: Filled) -> tuple[int, bool]:
        return one[1].end - one[1].start, outline.leads(sentence.lead(one[1].start), one[0])

    return max(options, key=merit, default=None)


def _quoted(sentence: Sentence, frame: Frame, slot: Slot, taken: set[int]) -> Filled | None:
    """The tokens that a slot's evidence quotes."""
    text = frame.evidence[slot.name].text if slot.name in frame.evidence else None
    for start, token in enumerate(sentence.tokens):
        if text and start not in taken and sentence.text.startswith(text, token.start):
            end = sum(other.end <= token.start + len(text) for other in sentence.tokens)
            return slot, Span(start, max(end, start + 1), slot.list_name, Meaning(frame.slots[slot.name]))
    return None

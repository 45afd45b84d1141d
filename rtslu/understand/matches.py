"""Rules matched in a sentence, and the frames that they make."""

from collections.abc import Sequence
from typing import NamedTuple

from rtslu.domain.grammar import Span
from rtslu.domain.tree import Rule, Slot
from rtslu.frames import Context, Frame, Value
from rtslu.understand.sentence import Sentence, SentenceReader

Filled = tuple[Slot, Span]


class Match(NamedTuple):
    rule: Rule
    filled: tuple[Filled, ...]
    start: int
    end: int


def context_with(filled: Sequence[Filled], context: Context) -> dict[str, Value]:
    return {**context, **{key: value for _, span in filled for key, value in span.meaning.context.items()}}


def frames_of(
    reader: SentenceReader, sentence: Sentence, matches: Sequence[Match], context: Context
) -> tuple[Frame, ...]:
    joined: list[Match] = []
    for match in matches:
        if joined and _continues(reader, sentence, joined[-1], match):
            joined[-1] = joined[-1]._replace(filled=joined[-1].filled + match.filled, end=match.end)
        else:
            joined.append(match)
    return tuple(
        frame
        for rule, filled, _, _ in joined
        for frame in rule.frames(
            ((slot.name, span.meaning.value, sentence.evidence(span)) for slot, span in filled if slot.name),
            context_with(filled, context),
        )
    )


def _continues(reader: SentenceReader, sentence: Sentence, first: Match, second: Match) -> bool:
    """Whether one sentence of the rule could have said both: "stop stop", or "cheap" and "in the north"."""
    slots = [slot for slot, _ in (*first.filled, *second.filled)]
    if first.rule is not second.rule or len(set(slots)) < len(slots):
        return False
    if slots and reader.cues.connectives.intersection(sentence.words[first.end : second.start + 1]):
        return False
    outline = reader.outlines[reader.grammar.rules.index(first.rule)]
    return set(slots) <= set(outline.fit(frozenset(slots)).found)

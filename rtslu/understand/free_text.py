"""Free text is searched by sound alone, so "see you" and "cu" come out level. The language decides."""

from collections import defaultdict
from dataclasses import replace

from rtslu.frames import Frame, Situation, meaning_of
from rtslu.hypotheses import Hypothesis, Recognition
from rtslu.understand.parser import EXACT, Parser
from rtslu.understand.reading import Parse
from rtslu.understand.sentence import SentenceReader

_WEIGHT = 0.8  # Against the recognizer's own score.


def reweighed(reader: SentenceReader, recognition: Recognition, situation: Situation) -> Recognition:
    """Hypotheses that differ only in free text are ranked again. Their best score stays what it was."""
    language = reader.grammar.language
    if not (language.log_likelihood and reader.grammar.has_free_text and recognition.seconds):
        return recognition
    parser = Parser("fst", reader, EXACT)
    groups: dict[object, list[Hypothesis]] = defaultdict(list)
    for one in recognition.hypotheses:
        if (parse := parser.parse(one, situation)) and parse.free_slots:
            groups[meaning_of(_blanked(parse))].append(one)
    scores: dict[str, float] = {}
    for group in (group for group in groups.values() if len(group) > 1):
        own = {
            one.text: one.score + _WEIGHT * language.log_likelihood(language.spoken(one.text))
            for one in group
        }
        shift = max(one.score for one in group) - max(own.values())
        scores |= {text: score + shift for text, score in own.items()}
    hypotheses = (replace(one, score=scores.get(one.text, one.score)) for one in recognition.hypotheses)
    return replace(recognition, hypotheses=tuple(sorted(hypotheses, key=lambda one: -one.score)))


def _blanked(parse: Parse) -> list[Frame]:
    return [
        Frame(
            frame.intent,
            {slot: "" if slot in parse.free_slots else value for slot, value in frame.slots.items()},
        )
        for frame in parse.frames
    ]

"""The grammar search passes over "she said" or "unless it rains", which can undo the command."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from statistics import fmean

from rtslu.hypotheses import GRAMMAR_RECOGNIZER, OPEN_RECOGNIZER, Recognition, spoken_by
from rtslu.select.selector import Contender

_CLEARLY_HEARD = 0.7
_LEAST_GAP = 5.0  # Nats. Words that the model makes of noise cost less to leave out.


def with_omitted_words(answer: Contender, recognitions: Sequence[Recognition]) -> str | None:
    """The grammar's sentence for that answer with the transcript's further words put back, if it has any."""
    free, grammar = (spoken_by(name, recognitions) for name in (OPEN_RECOGNIZER, GRAMMAR_RECOGNIZER))
    if not (free and free.hypotheses and grammar and grammar.hypotheses) or grammar.gap < _LEAST_GAP:
        return None
    heard, sentence = free.hypotheses[0], grammar.hypotheses[0]
    readings = (one.candidate.reading for one in answer.backers)
    if not heard.word_confidences or all(one.hypothesis.text != sentence.text for one in readings if one):
        return None
    said, kept, words = heard.text.split(), sentence.text.split(), []
    for change, start, end, own_start, own_end in SequenceMatcher(None, said, kept).get_opcodes():
        is_omitted = change == "delete" and fmean(heard.word_confidences[start:end]) >= _CLEARLY_HEARD
        words += said[start:end] if is_omitted else kept[own_start:own_end]
    return " ".join(words) if words != kept else None

"""A search held to the domain turns "fifty" into "five". The open transcript shows what was said."""

from collections.abc import Sequence
from functools import cache

from rtslu.domain.language import Language
from rtslu.hypotheses import GRAMMAR_RECOGNIZER, OPEN_RECOGNIZER, SAME_SOUND_GAP, Recognition, spoken_by

_CLEARLY_HEARD = 0.6


def clear_numbers(language: Language, recognitions: Sequence[Recognition]) -> set[str]:
    """The number words that an answer must have. Where the grammar fits as well, "two" may be "to"."""
    free, grammar = (spoken_by(name, recognitions) for name in (OPEN_RECOGNIZER, GRAMMAR_RECOGNIZER))
    if not (free and free.hypotheses and grammar) or grammar.gap < SAME_SOUND_GAP:
        return set()
    best = free.hypotheses[0]
    chances = zip(best.text.split(), best.word_confidences, strict=False)
    return {word for word, chance in chances if chance >= _CLEARLY_HEARD} & _number_words(language)


@cache
def _number_words(language: Language) -> set[str]:
    """Without those that come and go with the way of saying a number, such as "one" and "hundred"."""
    return {way[0] for number in range(2, 100) for way in language.say_number(number)[:1]}

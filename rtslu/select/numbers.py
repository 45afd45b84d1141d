"""A search held to the domain turns "fifty" into "five". The open transcript shows what was said."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import groupby

from rtslu.domain.language import Language, Phrase
from rtslu.hypotheses import GRAMMAR_RECOGNIZER, OPEN_RECOGNIZER, SAME_SOUND_GAP, Recognition, spoken_by

_CLEARLY_HEARD = 0.6
_SCALES = (100, 1000, 10**6)

Ways = Sequence[Phrase]  # To say one number.


def clear_numbers(language: Language, recognitions: Sequence[Recognition]) -> list[Ways]:
    """Those that an answer must have. Where the grammar fits as well, "two" may be "to"."""
    free, grammar = (spoken_by(name, recognitions) for name in (OPEN_RECOGNIZER, GRAMMAR_RECOGNIZER))
    if not (free and free.hypotheses and grammar) or grammar.gap < SAME_SOUND_GAP:
        return []
    best, known = free.hypotheses[0], _number_words(language)
    chances = zip(best.text.split(), best.word_confidences, strict=False)
    words = (word if chance >= _CLEARLY_HEARD else "" for word, chance in chances)
    runs = (tuple(run) for is_number, run in groupby(words, known.__contains__) if is_number)
    return [ways for run in runs for ways in _numbers_in(language, run)]


def says_all(text: str, numbers: Sequence[Ways]) -> bool:
    return all(any(f" {' '.join(way)} " in f" {text} " for way in ways) for ways in numbers)


def _numbers_in(language: Language, run: Phrase) -> Iterator[Ways]:
    """The model writes "two oh four" as 204, which the transcript gives as "two hundred four"."""
    if len(run) > 1 and (numbers := language.lists.get("number")):
        meaning = numbers.read(run, datetime.min)
        figure = language.tokenize(str(meaning.value))[0].readings if meaning else ()
        if run in figure:
            yield figure
            return
    # A lone "one" is often no number, and comes and goes with "a".
    yield from ([(word,)] for word in run if (word,) not in language.say_number(1))


@cache
def _number_words(language: Language) -> set[str]:
    small = {language.say_number(number)[0][0] for number in range(1, 100)}
    return small | {language.say_number(number)[0][-1] for number in _SCALES}

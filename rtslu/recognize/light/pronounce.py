"""Pronunciations: the domain's respellings, then the dictionary, then a guess."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from itertools import islice, product

from rtslu.domain.english import sounds
from rtslu.domain.grammar import Grammar
from rtslu.domain.tree import Phrase
from rtslu.recognize.engine import unsayable_warnings
from rtslu.recognize.light.dictionary import Phones, read_dictionary
from rtslu.recognize.light.letter_to_sound import guess, load_rules

Lexicon = Mapping[str, tuple[Phones, ...]]

_MAX_VARIANTS = 4  # Those of a phrase multiply with each word.
_MAX_LETTERS = 60
_SPOKEN_NOISE = "+SPN+"
_ACRONYM_LETTERS = 3  # An unknown word this short may well be said letter by letter.
_rules = cache(load_rules)


def unpronounceable(grammar: Grammar) -> list[str]:
    """The grammar's words that cannot be heard until `rtslu.pronounce` respells them."""
    return sorted(word for word in grammar.vocabulary if not _respell(word, grammar.domain.pronounce))


def pronunciation_warnings(grammar: Grammar) -> list[str]:
    return unsayable_warnings(grammar, unpronounceable(grammar))


def pronounce(words: Iterable[str], respellings: Mapping[str, str]) -> Lexicon:
    """The ways to say each word, the main one first. Unpronounceable words are left out."""
    parts = {word: respelt for word in words if (respelt := _respell(word, respellings))}
    needed = {part for respelt in parts.values() for part in respelt}
    listed = _look_up(needed | {sounds.stem(part) for part in needed})
    said = {part: _say(part, listed) for part in needed}
    return {word: say_phrase(respelt, said) for word, respelt in parts.items()}


def say_phrase(phrase: Phrase, lexicon: Lexicon) -> tuple[Phones, ...]:
    """The ways to say a phrase in one breath; none if a word of it is unpronounceable."""
    ways = product(*(lexicon.get(word, ()) for word in phrase))
    return tuple(" ".join(way) for way in islice(ways, _MAX_VARIANTS))


def say_words(words: Iterable[str], lexicon: Lexicon) -> tuple[Phones, ...]:
    """Each in its main way, and any other speech as the model's sound for that."""
    return tuple(lexicon.get(word, (_SPOKEN_NOISE,))[0] for word in words)


def _respell(word: str, respellings: Mapping[str, str]) -> Phrase:
    """The English spellings to say in the word's place, or none."""
    parts: Phrase = (word,)
    if word in respellings:
        parts = tuple(respellings[word].split())
    sayable = all(sounds.is_english_spelling(part) and len(part) <= _MAX_LETTERS for part in parts)
    return parts if sayable else ()


def _look_up(words: set[str]) -> Lexicon:
    found: dict[str, tuple[Phones, ...]] = defaultdict(tuple)
    for word, phones in read_dictionary():
        if word in words:
            found[word] += (phones,)
    return found


def _say(word: str, listed: Lexicon) -> tuple[Phones, ...]:
    if word in listed:
        return listed[word]
    stem = sounds.stem(word)
    if stem != word and (stem in listed or "'" in word):
        return tuple(sounds.add_s(phones) for phones in _say(stem, listed))
    return _guess(word)


@lru_cache(maxsize=50_000)  # Replacing one list need not guess the others' names again.
def _guess(word: str) -> tuple[Phones, ...]:
    guessed = guess(word, _rules()) if sounds.has_vowel(word) else ""
    if not guessed:
        return (sounds.spell_out(word),)
    return (guessed, sounds.spell_out(word)) if len(word) <= _ACRONYM_LETTERS else (guessed,)

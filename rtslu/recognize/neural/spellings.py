"""How the acoustic model may write each word."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache

from rtslu.domain.grammar import Grammar
from rtslu.domain.tree import Domain
from rtslu.recognize.engine import unsayable_warnings
from rtslu.recognize.light.dictionary import LANGUAGES, read_dictionary

_HOMOPHONE_COST = 2.0
_MAX_HOMOPHONES = 8

Spellings = Mapping[str, tuple[tuple[str, float], ...]]  # A word's other spellings, with their costs.


def letters_of(text: str) -> str:
    return text.replace("'", "").replace(" ", "")


@cache
def _homophones() -> str:
    """A line for each sound. As objects, they would keep the whole dictionary's pages in memory."""
    by_sound = defaultdict(list)
    for word, phones in read_dictionary():
        if "." not in word and "-" not in word:
            by_sound[phones].append(word)
    return "\n".join(" ".join(words) for words in by_sound.values() if len(words) > 1)


def other_spellings(words: Collection[str], domain: Domain) -> Spellings:
    """The domain's respellings, abbreviations, and homophones: nobody can hear that "Katherine" has a K."""
    found: dict[str, tuple[tuple[str, float], ...]] = {}
    for line in _homophones().splitlines() if domain.language.code in LANGUAGES else ():
        alikes = line.split()
        for word in alikes:
            if word in words and word not in found:  # By the first pronunciation that it shares.
                found[word] = tuple((letters_of(one), _HOMOPHONE_COST) for one in alikes[:_MAX_HOMOPHONES])
    for short, readings in domain.language.abbreviations.items():
        for word in (reading[0] for reading in readings if len(reading) == 1 and reading[0] in words):
            found[word] = (*found.get(word, ()), (short, 0.0))
    return found | {word: ((letters_of(respelt), 0.0),) for word, respelt in domain.pronounce.items()}


def spelling_warnings(grammar: Grammar, pieces: Sequence[str]) -> list[str]:
    letters, respellings = set("".join(pieces)), grammar.domain.pronounce
    words = (
        word for word in grammar.vocabulary if not letters.issuperset(letters_of(respellings.get(word, word)))
    )
    return unsayable_warnings(grammar, sorted(words))


class WordTable:
    """The words that may come next, found by their first letters."""

    def __init__(self, words: Iterable[str], others: Spellings) -> None:
        self.spelt: dict[str, dict[str, float]] = defaultdict(dict)
        for word in words:
            for spelling, cost in (*others.get(word, ()), (letters_of(word), 0.0)):
                self.spelt[spelling][word] = cost
        self._sorted = sorted(self.spelt)

    def has_prefix(self, letters: str) -> bool:
        index = bisect_left(self._sorted, letters)
        return index < len(self._sorted) and self._sorted[index].startswith(letters)

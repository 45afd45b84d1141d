"""All that rtslu knows of one human language. `languages.py` lists the package of each."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from anyascii import anyascii

if TYPE_CHECKING:
    from rtslu.domain.tree import PatternList

Phrase = tuple[str, ...]  # Spoken words: lower case, with no digits or symbols.

MAX_READINGS = 8
_MAX_CACHED_LENGTH = 300  # Characters. With the number of entries, this bounds the cache.

# One character for one, so that offsets hold: apostrophes, minus signs, a stand-in for the degree sign.
LOOKALIKES = str.maketrans("\u2019\u2018\u02bc\u00b4`\u2212\u2013\u2010\u2011\u00ba", "'''''----°")
VULGAR = "¼-¾⅓-⅞"
# Kana, Han and Thai are written without spaces, so each character is a token.
SPACELESS = "\u0e01-\u0e30\u0e40-\u0e46\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uff66-\uff9d"
_LETTER = rf"[^\W\d_²{VULGAR}{SPACELESS}]"
# Accents, vowel signs and joiners belong to their word, though `\w` leaves them out.
_MARK = r"[\u00ad\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0dff\u0e31-\u0e3a\u0e47-\u0e4e\u200c\u200d\u3099\u309a\uff9e\uff9f]"  # noqa: E501
WORD = rf"[{SPACELESS}]{_MARK}*|{_LETTER}(?:'?{_LETTER}|{_MARK})*"
SIGN = r"(?<![^\s(\[=:])-"  # Only at the start of a word: "3-5" is not negative.
UNKNOWN = "<unk>"


@dataclass(frozen=True)
class Token:
    """A word, numeral or symbol of written text."""

    word: str  # Lower case, without accents.
    start: int
    end: int
    readings: tuple[Phrase, ...]  # The ways to say it, the most usual first.


def plain(word: str) -> str:
    """Without accents, if it is in the Latin script."""
    if word.isascii():
        return word
    is_latin = all("LATIN" in unicodedata.name(char, "") for char in word if char.isalpha())
    return (anyascii(word) or word) if is_latin else unicodedata.normalize("NFKC", word)


def distinct(readings: Iterable[Phrase]) -> tuple[Phrase, ...]:
    return tuple(dict.fromkeys(readings))[:MAX_READINGS]


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Phrases:
    """Written with commas between them."""

    def __init__(self, text: str = "") -> None:
        self._by_first: dict[str, list[Phrase]] = {}
        phrases = {tuple(part.split()) for part in text.split(",") if part.strip()}
        for phrase in sorted(phrases, key=len, reverse=True):
            self._by_first.setdefault(phrase[0], []).append(phrase)

    def length_at(self, words: Sequence[str], index: int) -> int:
        """Of the longest that starts here; 0 if none does."""
        starting = self._by_first.get(words[index], ())
        return next((len(one) for one in starting if tuple(words[index : index + len(one)]) == one), 0)


Words = frozenset[str]


@dataclass(frozen=True, kw_only=True)
class Cues:
    """Words that tell how a sentence is meant, whatever its domain."""

    hesitations: Words = frozenset()
    digit_hesitations: Words = frozenset()  # Those that are digits too, and so must never be skipped.
    articles: Words = frozenset()
    definite_articles: Words = frozenset()
    one_letter_words: Words = frozenset()  # Far likelier than the letters.
    connectives: Words = frozenset()
    disjunctions: Words = frozenset()
    contrasts: Words = frozenset()  # As in "but no sugar".
    directions: Words = frozenset()  # "To" and "from": each rules the other out.
    yes_or_no: Words = frozenset()
    light_words: Words = frozenset()  # A sentence keeps its point without these.
    # Greetings, politeness, fillers and ways of asking. They change nothing wherever they stand.
    harmless: Phrases = Phrases()  # noqa: RUF009
    filler_verbs: Words = frozenset()  # Harmless, except in a statement: "like".
    repairs: Phrases = Phrases()  # noqa: RUF009 - After these, a value replaces an earlier one of its kind.
    # They rule out the value that follows, and leave the rest of the sentence standing.
    excluders: Phrases = Phrases()  # noqa: RUF009
    negators: Words = frozenset()
    weak_negators: Words = frozenset()  # These deny only a value that follows them.
    # Every recognizer must be able to hear these, or it would take "without" for "with".
    plain_negators: Words = frozenset()
    no: str = ""  # The word that may answer, correct or negate.
    denied_by_no: Words = frozenset()  # After these it is no answer: "no more".
    # Signs of a question, a story or a condition.
    mentions: Words = frozenset()
    statements: Phrases = Phrases()  # noqa: RUF009
    dangling: Words = frozenset()  # A sentence that ends in one of these has broken off.
    # An urgent word between these is a noun, is denied, or is part of a story.
    not_before_a_command: Phrases = Phrases()  # noqa: RUF009
    not_after_a_command: Words = frozenset()


@dataclass(frozen=True, eq=False, kw_only=True)
class Language:
    code: str
    scan: Callable[[str], Iterator[Token]]
    say_numeral: Callable[[str], Iterable[Phrase]]  # As a quantity, from digits with a decimal point.
    cues: Cues = field(default_factory=Cues)
    lists: Mapping[str, PatternList] = field(default_factory=dict)
    calendar_names: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Of "days" and "months".
    abbreviations: Mapping[str, Sequence[Phrase]] = field(default_factory=dict)
    ordinal_mark: str = ""  # After a numeral.
    sample_texts: Sequence[str] = ("lorem", "lorem ipsum")  # Stand-ins for free text.
    chatter: Sequence[str] = ()  # Small talk, which is no command in any domain.
    log_likelihood: Callable[[Phrase], float] | None = None  # Of a sentence, in the language at large.

    def tokenize(self, text: str) -> tuple[Token, ...]:
        """The tokens in spoken order. Punctuation is dropped, and words in other scripts stay as they are."""
        return self._remembered(text) if len(text) <= _MAX_CACHED_LENGTH else tuple(self.scan(text))

    def spoken(self, text: str) -> Phrase:
        """The usual way to say it."""
        return tuple(word for token in self.tokenize(text) for word in token.readings[0])

    def say_number(self, number: float) -> tuple[Phrase, ...]:
        """The ways to say a finite number as a quantity, the most usual first."""
        # Rounding drops the noise that stepping through a range leaves, as in 0.1 + 0.2.
        number = round(number, 9)
        return distinct(
            self.say_numeral(str(int(number)) if number == int(number) else f"{number:.9f}".rstrip("0"))
        )

    @cached_property
    def _remembered(self) -> Callable[[str], tuple[Token, ...]]:
        return lru_cache(2048)(lambda text: tuple(self.scan(text)))

    def __reduce__(self) -> tuple[Any, ...]:
        from rtslu.domain.languages import language_of

        return language_of, (self.code,)


def joined(phrase: Phrase) -> str:
    """As it is written: with spaces, except between characters of a script that has none."""
    return re.sub(f"(?<=[{SPACELESS}]) (?=[{SPACELESS}])", "", " ".join(phrase))

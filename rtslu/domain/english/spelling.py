"""The ways to say written words and symbols: abbreviations, initials and contractions."""

from collections.abc import Mapping

from rtslu.domain.english.dates import MONTHS
from rtslu.domain.english.numbers import VALUE_OF
from rtslu.domain.tree import Phrase


def _table(entries: Mapping[str, str]) -> dict[str, list[Phrase]]:
    return {key: [tuple(way.split()) for way in ways.split("|")] for key, ways in entries.items()}


def _by_letters(contractions: str) -> dict[str, str]:
    return {word.replace("'", ""): word for word in contractions.split()}


SYMBOLS = _table(
    {
        "&": "and",
        "+": "plus",
        "@": "at",
        "=": "equals",
        "#": "number|hash",
        "%": "percent|per cent",
        "°": "degrees|degree",
        "²": "squared",
        "$": "dollars|dollar",
        "€": "euros|euro",
        "£": "pounds|pound",
        "¥": "yen",
        "¢": "cents|cent",
    }
)
CONTRACTIONS = _by_letters(
    "ain't aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't mustn't shouldn't wasn't "
    "weren't won't wouldn't i'm i've you're you've you'd you'll he's she's they're they've they'd they'll "
    "we've it'll that's that'll that'd there's here's what's what're when's where's who's how's "
    "could've should've would've o'clock"
)
# Without the apostrophe these are other words, but far rarer ones in a request: they keep both readings.
_LOOKALIKES = _by_letters("i'd i'll it's let's")
ABBREVIATIONS = _table(
    {
        "mr": "mister",
        "mrs": "missus|mrs",
        "dr": "doctor|drive",
        "prof": "professor|prof",
        "st": "street|saint",
        "mt": "mount",
        "ave": "avenue|ave",
        "rd": "road",
        "blvd": "boulevard",
        "jr": "junior",
        "dept": "department",
        "vs": "versus",
        "etc": "et cetera",
        "ok": "okay|ok|o k",
        "pm": "p m|pm",
        "oz": "ounce|ounces|oz",
        "lb": "pound|pounds",
        "lbs": "pounds",
        "kg": "kilograms|kilogram|kilos|kilo",
        "km": "kilometers|kilometer|kilometres|kilometre",
        "cm": "centimeters|centimeter|centimetres|centimetre",
        "ml": "milliliters|milliliter|millilitres|millilitre",
        "ft": "feet|foot",
        "mph": "miles per hour|miles an hour",
        "hr": "hour|hours",
        "hrs": "hours",
        "mins": "minutes",
        "secs": "seconds",
    }
)
# Elsewhere these are letters, names or words of their own.
_AFTER_NUMBER = _table(
    {
        "am": "a m|am",
        "min": "minutes|minute|min",
        "sec": "seconds|second|sec",
        "mm": "millimeters|millimeter|millimetres|millimetre|m m",
        "deg": "degrees|degree",
    }
)
_AFTER_NUMERAL = _table(
    {
        "h": "h|hours|hour",
        "s": "s|seconds|second",
        "m": "m|meters|meter|metres|metre",
        "g": "g|grams|gram",
        "l": "l|liters|liter|litres|litre",
    }
)
_AFTER_DEGREES = _table({"c": "celsius|c", "f": "fahrenheit|f"})
_SHORT_MONTHS = {month[:3]: month for month in MONTHS} | {"sept": "september"}
_HUMS = frozenset({"hm", "hmm", "hmmm", "mm", "mmm", "mhm", "sh", "shh", "psst"})
_SHORT_WORDS = frozenset(
    "am an and are as at be but by can do for get go he hi how if in is it me my no not now of off on one "  # noqa: SIM905
    "or out six so ten the to two up us we who why yes you".split()
)
_VOWELS = frozenset("aeiouy")
_MAX_SPELLED = 16  # Letters. Anything longer in capitals is shouting, not spelling.


def say_word(written: str, before: str, after: str, in_code: bool) -> list[Phrase]:
    """`before` and `after` are the neighbouring tokens; `in_code` says that the word touches a digit."""
    word = written.lower()
    ways = _expand(written, before, after) or [(CONTRACTIONS.get(word, word),)]
    if "'" in word or not 1 < len(word) <= _MAX_SPELLED:
        return ways
    unsayable = _VOWELS.isdisjoint(word) and word not in _HUMS
    if not (written.isupper() or unsayable or in_code):
        return ways
    is_initials = (unsayable or len(word) <= 3) and word not in _SHORT_WORDS and ways == [(word,)]
    return [tuple(word), *ways] if is_initials else [*ways, tuple(word)]


def _expand(written: str, before: str, after: str) -> list[Phrase] | None:
    word = written.lower()
    after_numeral = before[-1:].isdigit()
    if word in ABBREVIATIONS:
        return ABBREVIATIONS[word]
    if word in _LOOKALIKES:
        return [(word,), (_LOOKALIKES[word],)]
    if word in _SHORT_MONTHS and (before[:1].isdigit() or after[:1].isdigit()):
        return [(_SHORT_MONTHS[word],), (word,)]
    # A word that stands alone is a piece of a template, as in "{hour} (am|pm)".
    if word in _AFTER_NUMBER and (
        after_numeral
        or before in VALUE_OF
        or before == "o'clock"
        or (word == "am" and not before and not after)
    ):
        return _AFTER_NUMBER[word]
    if after_numeral and written in _AFTER_NUMERAL:
        return _AFTER_NUMERAL[written]
    if before == "°" and word in _AFTER_DEGREES:
        return _AFTER_DEGREES[word]
    if (
        word.endswith("'s")
        and (bare := word.replace("'", "")) not in CONTRACTIONS
        and bare not in _LOOKALIKES
    ):
        return [(word,), (bare,)]
    return None


def say_initials(letters: str) -> list[Phrase]:
    """Letters written with full stops. "U.K." may be typed "uk", but "U.S." is never "us"."""
    return [tuple(letters)] if letters in _SHORT_WORDS else [tuple(letters), (letters,)]

"""Numbers to words and back."""

from itertools import product

from rtslu.domain.tree import Phrase

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SCALES = {"billion": 10**9, "million": 10**6, "thousand": 10**3}
MAX_DIGITS = 12  # Longer numerals are said digit by digit.
SIGNS = ("minus", "negative")
DIGIT_OF = {word: str(digit) for digit, word in enumerate(DIGITS)} | {"oh": "0", "o": "0"}

BELOW_100: tuple[Phrase, ...] = (
    *((word,) for word in (*DIGITS, *_TEENS.split())),
    *((ten, unit) if unit != "zero" else (ten,) for ten, unit in product(_TENS.split(), DIGITS)),
)
VALUE_OF = {phrase[0]: value for value, phrase in enumerate(BELOW_100) if len(phrase) == 1}

_IRREGULAR_ORDINALS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}
_ORDINAL_OF = {
    word: _IRREGULAR_ORDINALS.get(word, word[:-1] + "ieth" if word.endswith("y") else word + "th")
    for word in (*VALUE_OF, "hundred", *SCALES)
}
_CARDINAL_OF = {ordinal: cardinal for cardinal, ordinal in _ORDINAL_OF.items()}
FRACTION_OF: dict[Phrase, float] = {
    ("a", "half"): 0.5,
    ("one", "half"): 0.5,
    ("a", "quarter"): 0.25,
    ("one", "quarter"): 0.25,
    ("three", "quarters"): 0.75,
}


def say_quantity(numeral: str) -> list[Phrase]:
    """The ways to say a plain numeral such as "105", "-3" or "2.50"."""
    if numeral.startswith("-"):
        return [(sign, *phrase) for phrase in say_quantity(numeral[1:]) for sign in SIGNS]
    whole, _, decimals = numeral.partition(".")
    wholes = say_whole(int(whole or 0)) if len(whole) <= MAX_DIGITS else say_digits(whole)
    if not decimals:
        return wholes
    tails = [("point", *tail) for tail in say_digits(decimals)]
    shortest = decimals.rstrip("0")
    if shortest != decimals:
        tails += [("point", *say_digits(shortest)[0]) if shortest else ()]
    if not whole.strip("0"):
        short = [head + tail for head, tail in product([(), ("oh",)], tails) if tail]
        return [("zero", *tail) for tail in tails] + short
    if shortest == "5":
        tails.append(("and", "a", "half"))
    return [head + tail for head, tail in product(wholes, tails)]


def say_whole(number: int) -> list[Phrase]:
    if number < 100:
        return [BELOW_100[number]]
    plain, with_and = _spell(number, ()), _spell(number, ("and",))
    phrases = [plain, with_and]
    if plain[0] == "one":
        phrases += [("a", *with_and[1:]), ("a", *plain[1:])]
    if 1000 < number < 10_000 and number % 100 == 0 and number % 1000:
        phrases.append((*BELOW_100[number // 100], "hundred"))
    return list(dict.fromkeys(phrases))


def _spell(number: int, joint: Phrase) -> Phrase:
    if number < 100:
        return BELOW_100[number]
    name, scale = next(((name, scale) for name, scale in SCALES.items() if number >= scale), ("hundred", 100))
    count, rest = divmod(number, scale)
    head = (*_spell(count, joint), name)
    if not rest:
        return head
    return head + (joint if rest < 100 else ()) + _spell(rest, joint)


def say_digits(digits: str) -> list[Phrase]:
    """Digit by digit, with "zero" and then, if that differs, with "oh"."""
    phrase = tuple(DIGITS[int(digit)] for digit in digits)
    return list(dict.fromkeys([phrase, tuple("oh" if word == "zero" else word for word in phrase)]))


def say_pair(number: int) -> Phrase:
    """The last two digits of a year, a time or a room number: "oh five", "sixty four"."""
    return ("oh", DIGITS[number]) if number < 10 else BELOW_100[number]


def say_year(year: int) -> list[Phrase]:
    """The ways to say three or four digits in pairs, as years and room numbers are."""
    hundreds, rest = divmod(year, 100)
    if not rest:
        return say_whole(year)[::-1] if year % 1000 and year > 1000 else say_whole(year)
    paired = BELOW_100[hundreds] + say_pair(rest)
    return [*say_whole(year), paired] if year % 1000 < 10 else [paired, *say_whole(year)]


def as_ordinal(cardinal: Phrase) -> Phrase:
    return (*cardinal[:-1], _ORDINAL_OF[cardinal[-1]])


def read_whole(phrase: Phrase) -> int:
    """The value of a well-formed cardinal or ordinal."""
    total = group = 0
    for said in phrase:
        word = _CARDINAL_OF.get(said, said)
        if word == "hundred":
            group = (group or 1) * 100
        elif word in SCALES:
            total, group = total + (group or 1) * SCALES[word], 0
        else:
            group += VALUE_OF.get(word, 0)  # "a", "and" and "oh" add nothing.
    return total + group


def read_quantity(phrase: Phrase) -> float:
    """The value of a well-formed number, as an int if it is whole."""
    if phrase[0] in SIGNS:
        return -read_quantity(phrase[1:])
    if phrase[-2:] in FRACTION_OF:
        return read_whole(phrase[:-2]) + FRACTION_OF[phrase[-2:]]
    if "point" not in phrase:
        return read_whole(phrase)
    point = phrase.index("point")
    decimals = "".join(DIGIT_OF[word] for word in phrase[point + 1 :])
    value = float(f"{read_whole(phrase[:point])}.{decimals}")
    return int(value) if value.is_integer() else value

"""Spanish numbers, and the built-in lists `number`, `ordinal`, `digits` and `letters`."""

from collections.abc import Iterable
from datetime import datetime

from rtslu.domain.language import Phrase
from rtslu.domain.languages import spell_out
from rtslu.domain.patterns import in_order, maybe, one_of
from rtslu.domain.tree import Meaning, Node, PatternList, Repeat

_BELOW_30 = """cero uno/un/una dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince
    dieciseis diecisiete dieciocho diecinueve veinte veintiuno/veintiun/veintiuna veintidos veintitres
    veinticuatro veinticinco veintiseis veintisiete veintiocho veintinueve"""
_TENS = "treinta cuarenta cincuenta sesenta setenta ochenta noventa"
_HUNDREDS = "doscient trescient cuatrocient quinient seiscient setecient ochocient novecient"
_NTH = "primer segund tercer cuart quint sext septim octav noven"
_NTH_TENS = "decim vigesim trigesim cuadragesim quincuagesim sexagesim septuagesim octogesim nonagesim"
_POINTS = ("coma", "punto")
_HALVES = ("medio", "media")

_VALUES = {
    **{word: number for number, forms in enumerate(_BELOW_30.split()) for word in forms.split("/")},
    **{word: 10 * tens for tens, word in enumerate(_TENS.split(), 3)},
    **{stem + end: 100 * count for count, stem in enumerate(_HUNDREDS.split(), 2) for end in ("os", "as")},
    **{"cien": 100, "ciento": 100},
}
_RANKS = {
    **{stem + end: rank for rank, stem in enumerate(_NTH.split(), 1) for end in "oa"},
    **{stem + end: 10 * tens for tens, stem in enumerate(_NTH_TENS.split(), 1) for end in "oa"},
    **{"primer": 1, "tercer": 3, "undecimo": 11, "undecima": 11, "duodecimo": 12, "duodecima": 12},
}
_RANKS |= {  # "Decimotercero" is also written as one word.
    tens + unit: _RANKS[tens] + _RANKS[unit]
    for tens in ("decimo", "vigesimo")
    for unit in _RANKS
    if _RANKS[unit] < 10
}
_LETTER_NAMES = "a be ce de e efe ge hache i jota ka ele eme ene o pe cu erre ese te u uve - equis ye zeta"
_LETTERS = {
    **{name: chr(ord("A") + at) for at, name in enumerate(_LETTER_NAMES.split()) if name != "-"},
    **{chr(ord("a") + at): chr(ord("A") + at) for at in range(26)},
    **{"uve doble": "W", "doble ve": "W", "i griega": "Y"},
}


def _words(values: dict[str, int], wanted: Iterable[int]) -> list[str]:
    return [word for number in wanted for word, value in values.items() if value == number]


def cardinals(numbers: Iterable[int]) -> Node:
    """Below 100."""

    def ways(number: int) -> list[str]:
        if number <= 30 or not number % 10:
            return _words(_VALUES, [number])
        return [f"{tens} y {unit}" for tens in ways(number - number % 10) for unit in ways(number % 10)]

    return one_of(*(way for number in numbers for way in ways(number)))


def read_whole(phrase: Phrase) -> int:
    """Words that are not numbers count for nothing."""
    millions = thousands = rest = 0
    for word in phrase:
        if word == "mil":
            thousands, rest = max(rest, 1), 0
        elif word in ("millon", "millones"):
            millions, thousands, rest = 1000 * thousands + rest, 0, 0
        else:
            rest += _VALUES.get(word, 0)
    return 1_000_000 * millions + 1000 * thousands + rest


def say_numeral(numeral: str) -> list[Phrase]:
    whole, _, decimals = numeral.removeprefix("-").partition(".")
    ways = spell_out("es", whole)
    if decimals:
        singly = say_digits(decimals)
        ends = (
            [singly] if decimals[0] == "0" or len(decimals) != 2 else [spell_out("es", decimals)[0], singly]
        )
        ways = [(*ways[0], point, *end) for point in _POINTS for end in ends]
        ways += [(*ways[0][: ways[0].index("coma")], "y", half) for half in _HALVES if decimals == "5"]
    return [("menos", *way) if numeral[0] == "-" else way for way in ways]


def say_digits(digits: str) -> Phrase:
    return tuple(_words(_VALUES, [int(digit)])[0] for digit in digits)


def say_ordinal(rank: int) -> list[Phrase]:
    return [(word,) for word in _words(_RANKS, [rank])] or [
        (tens, unit) for tens in _words(_RANKS, [rank - rank % 10]) for unit in _words(_RANKS, [rank % 10])
    ]


_BELOW_100 = cardinals(range(1, 100))
_DIGIT = one_of(*say_digits("0123456789"))
BELOW_1000 = one_of(
    _BELOW_100,
    one_of(
        "cien",
        in_order("ciento", _BELOW_100),
        in_order(one_of(*_words(_VALUES, range(200, 1000, 100))), maybe(_BELOW_100)),
    ),
)
_BELOW_MILLION = one_of(BELOW_1000, in_order(maybe(BELOW_1000), "mil", maybe(BELOW_1000)))
_MILLIONS = in_order(one_of("un millon", in_order(BELOW_1000, "millones")), maybe(_BELOW_MILLION))
_WHOLE = one_of(cardinals(range(10)), _BELOW_100, one_of(_BELOW_MILLION, _MILLIONS))
_PART = one_of(
    in_order(one_of(*_POINTS), one_of(Repeat(_DIGIT), cardinals(range(10, 100)))),
    in_order("y", one_of(*_HALVES)),
)
_NUMBER = one_of(cardinals(range(1, 10)), _WHOLE, in_order(maybe("menos"), _WHOLE, maybe(_PART)))
_ORDINAL = one_of(
    one_of(*_RANKS),
    in_order(one_of(*_words(_RANKS, range(10, 100, 10))), one_of(*_words(_RANKS, range(1, 10)))),
)


def _read_number(phrase: Phrase, now: datetime) -> Meaning:
    at = next((at for at, word in enumerate(phrase) if word in _POINTS), len(phrase))
    after = phrase[at + 1 :]
    decimals = "5" if phrase[-1] in _HALVES else str(read_whole(after)) if "y" in after else _digits(after)
    number = float(f"{read_whole(phrase[:at])}.{decimals}0") * (-1 if phrase[0] == "menos" else 1)
    return Meaning(int(number) if number.is_integer() else number)


def _read_ordinal(phrase: Phrase, now: datetime) -> Meaning:
    return Meaning(sum(_RANKS[word] for word in phrase))


def _digits(phrase: Phrase) -> str:
    pairs = zip(("", *phrase), phrase, strict=False)
    return "".join(
        str(_VALUES[word]) * (1 + (before == "doble")) for before, word in pairs if word != "doble"
    )


def _read_digits(phrase: Phrase, now: datetime) -> Meaning:
    return Meaning(_digits(phrase))


def _read_letters(phrase: Phrase, now: datetime) -> Meaning | None:
    letters, at = "", 0
    while at < len(phrase):
        length = 2 if " ".join(phrase[at : at + 2]) in _LETTERS else 1
        if (letter := _LETTERS.get(" ".join(phrase[at : at + length]))) is None:
            return None  # "Uve doble ve" divides two ways.
        letters, at = letters + letter, at + length
    return Meaning(letters)


NUMBER = PatternList(_NUMBER, _read_number)
ORDINAL = PatternList(_ORDINAL, _read_ordinal)
DIGIT_STRING = PatternList(
    Repeat(one_of(_DIGIT, _DIGIT, in_order("doble", _DIGIT))), _read_digits, said_with_pauses=True
)
LETTER_STRING = PatternList(Repeat(one_of(*_LETTERS)), _read_letters, said_with_pauses=True)

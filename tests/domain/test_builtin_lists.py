from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtslu.domain.english.language import LANGUAGE
from rtslu.domain.english.numbers import DIGITS
from rtslu.domain.load import grammar_from_text

NOW = datetime(2027, 3, 1, 10, tzinfo=UTC)  # A Monday.
SENTENCES = ", ".join(f'"{name} {{{name}}}"' for name in LANGUAGE.lists)
GRAMMAR = grammar_from_text(f"intents: {{say: {{data: [{{sentences: [{SENTENCES}]}}]}}}}")


def meaning(name, text):
    tokens = LANGUAGE.tokenize(text)
    return next(
        (one.meaning for one in GRAMMAR.spans(tokens, NOW) if one[:3] == (0, len(tokens), name)), None
    )


def round_trips(name, written, value):
    """As it is typed, and as it is said."""
    said = " ".join(LANGUAGE.spoken(written))
    return meaning(name, written).value == meaning(name, said).value == value


@given(st.integers(-999_999, 999_999_999) | st.integers(0, 99_999).map(lambda n: n / 100))
def test_numbers(number):
    assert all(meaning("number", " ".join(phrase)).value == number for phrase in LANGUAGE.say_number(number))


@given(st.integers(1, 999))
def test_ordinals(number):
    ending = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    assert round_trips("ordinal", f"{number}{ending}", number)


@given(st.text("0123456789", min_size=1, max_size=16))
def test_digits(digits):
    assert meaning("digits", " ".join(DIGITS[int(digit)] for digit in digits)).value == digits


@given(st.text("ABCDEFGHIJKLMNOPQRSTUVWXYZ", min_size=1, max_size=10))
def test_letters(letters):
    assert meaning("letters", " ".join(letters.lower())).value == letters


@given(st.dates(date(1900, 1, 1), date(2099, 12, 31)))
def test_dates(day):
    assert round_trips("date", day.isoformat(), day.isoformat())


@given(st.times())
def test_times(time):
    assert round_trips("time", time.strftime("%-I:%M %p"), time.strftime("%H:%M"))


@given(st.integers(1, 48), st.integers(1, 59))
def test_durations(hours, minutes):
    assert round_trips("duration", f"{hours} hours and {minutes} minutes", 3600 * hours + 60 * minutes)


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("number", "zero", 0),
        ("number", "a hundred and five", 105),
        ("digits", "four one two oh double five", "412055"),
        ("date", "the ninth of june nineteen sixty four", "1964-06-09"),
        ("date", "february first", "2028-02-01"),
        ("date", "tomorrow", "2027-03-02"),
        ("date", "next friday", "2027-03-05"),
        ("time", "noon", "12:00"),
        ("duration", "an hour and a half", 5400),
    ],
)
def test_values(name, text, value):
    assert meaning(name, text).value == value


def test_impossible_and_ambiguous_values(interpreter):
    assert meaning("date", "february thirtieth") is None
    assert not interpreter("guidance").parse("what's on February 30th").frames
    assert (meaning("time", "half past nine").value, meaning("time", "half past nine").ambiguous) == (
        "21:30",
        True,
    )

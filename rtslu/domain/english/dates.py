"""The built-in list `date`."""

from datetime import date, datetime, timedelta

from rtslu.domain.calendar import resolve_date
from rtslu.domain.english.counting import OH_DIGIT, cardinals, ordinals
from rtslu.domain.english.numbers import BELOW_100, as_ordinal, read_whole
from rtslu.domain.patterns import in_order, maybe, one_of
from rtslu.domain.tree import Meaning, PatternList, Phrase

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS_AHEAD = {
    "today": 0,
    "tonight": 0,
    "tomorrow": 1,
    "the day after tomorrow": 2,
    "day after tomorrow": 2,
    "yesterday": -1,
    "a week from today": 7,
    "a week from tomorrow": 8,
    "in a week": 7,
}
_DAYS_IN = {"days": 1, "weeks": 7}

_MONTH = one_of(*MONTHS)
_WEEKDAY = one_of(*WEEKDAYS)
_NTH = ordinals(range(1, 32))
_DAY = cardinals(range(1, 32))
_DAY_PHRASES = {way for phrase in BELOW_100[1:32] for way in (phrase, as_ordinal(phrase))}
_END_OF_YEAR = one_of(cardinals(range(10, 100)), OH_DIGIT)
_YEAR = one_of(
    in_order("nineteen", one_of(_END_OF_YEAR, "hundred")),
    in_order("twenty", _END_OF_YEAR),
    in_order("two thousand", maybe(maybe("and"), cardinals(range(1, 100)))),
)
_DAY_AND_MONTH = one_of(
    in_order(_MONTH, one_of(in_order(maybe("the"), _NTH), _DAY)),
    in_order(one_of(in_order(maybe("the"), _NTH, maybe("of")), _DAY), _MONTH),
)
_CALENDAR_DATE = one_of(in_order(_DAY_AND_MONTH, maybe(_YEAR)), in_order("the", _NTH))
_RELATIVE_DATE = one_of(
    *_DAYS_AHEAD,
    in_order(
        "in", one_of(in_order(cardinals(range(2, 31)), "days"), in_order(cardinals(range(2, 9)), "weeks"))
    ),
)
_NAMED_DAY = one_of(
    _WEEKDAY, in_order(one_of("this", "next", "this coming"), _WEEKDAY), in_order(_WEEKDAY, "next week")
)
_DATE = one_of(_CALENDAR_DATE, _RELATIVE_DATE, _NAMED_DAY, in_order(_WEEKDAY, _CALENDAR_DATE))


def _read_date(phrase: Phrase, now: datetime) -> Meaning | None:
    today = now.date()
    ahead = _days_ahead(phrase, today)
    day = _calendar_date(phrase, today) if ahead is None else today + timedelta(days=ahead)
    if day is None or (phrase[0] in WEEKDAYS and phrase[0] != WEEKDAYS[day.weekday()]):
        return None
    return Meaning(day.isoformat())


def _days_ahead(phrase: Phrase, today: date) -> int | None:
    """How far off a relative date is. None for a calendar date."""
    if (text := " ".join(phrase)) in _DAYS_AHEAD:
        return _DAYS_AHEAD[text]
    if phrase[-1] in _DAYS_IN:
        return read_whole(phrase[1:-1]) * _DAYS_IN[phrase[-1]]
    if phrase[1:] == ("next", "week"):
        return 7 + WEEKDAYS.index(phrase[0]) - today.weekday()
    if phrase[-1] in WEEKDAYS:
        ahead = (WEEKDAYS.index(phrase[-1]) - today.weekday()) % 7
        # On a Friday, only "this Friday" is today.
        return ahead if phrase[:-1] == ("this",) else ahead or 7
    return None


def _calendar_date(phrase: Phrase, today: date) -> date | None:
    words = tuple(word for word in phrase if word not in (*WEEKDAYS, "the", "of"))
    at = next((index for index, word in enumerate(words) if word in MONTHS), None)
    if at is None:
        return resolve_date(read_whole(words), None, None, today)
    month = MONTHS.index(words[at]) + 1
    day, year = (words[:at], words[at + 1 :]) if at else _split_day_from_year(words[1:])
    return resolve_date(read_whole(day), month, _read_year(year) if year else None, today)


def _split_day_from_year(words: Phrase) -> tuple[Phrase, Phrase]:
    # In "june twenty two thousand", the "two" belongs to the year.
    length = 2 if words[:2] in _DAY_PHRASES and words[2:3] != ("thousand",) else 1
    return words[:length], words[length:]


def _read_year(words: Phrase) -> int:
    if "thousand" in words or "hundred" in words:
        return read_whole(words)
    return read_whole(words[:1]) * 100 + read_whole(words[1:])


# People stop to think before the year.
DATE = PatternList(_DATE, _read_date, said_with_pauses=True)

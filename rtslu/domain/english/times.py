"""The built-in list `time`."""

from datetime import datetime

from rtslu.domain.calendar import HALF_DAY, clock_meaning, next_on_the_dial
from rtslu.domain.english.counting import OH, OH_DIGIT, cardinals
from rtslu.domain.english.numbers import BELOW_100, read_whole
from rtslu.domain.patterns import in_order, maybe, one_of
from rtslu.domain.tree import Meaning, PatternList, Phrase

_NAMED_HOURS = {"noon": 12, "midday": 12, "midnight": 0}
_HALVES = {"a m": 0, "p m": HALF_DAY}
# The hour at which each part's twelve hours begin: "two at night" is 02:00, and "ten at night" 22:00.
_PARTS_OF_DAY = {
    "in the morning": 0,
    "this morning": 0,
    "in the afternoon": 12,
    "this afternoon": 12,
    "in the evening": 13,
    "this evening": 13,
    "at night": 17,
}
_DIRECTIONS = {"past": 1, "after": 1, "to": -1, "before": -1}
_SHARES_OF_HOUR = {"half": 30, "quarter": 15}

_HOUR = cardinals(range(1, 13))
_MINUTE = one_of(cardinals(range(10, 60, 5)), cardinals(range(10, 60)), OH_DIGIT)
# Without "minutes", only the marks of the dial: "two to three" is a range, not a time.
_OFFSET = one_of(
    in_order(maybe("a"), "quarter"),
    cardinals((5, 10, 20, 25)),
    one_of("one minute", "a minute", in_order(cardinals(range(2, 30)), "minutes")),
)
_FROM_THE_HOUR = one_of("half past", in_order(_OFFSET, one_of(*_DIRECTIONS)))
_ON_THE_DIAL = one_of(
    in_order(_HOUR, maybe(one_of("o'clock", "o clock"))),
    in_order(_HOUR, _MINUTE),
    in_order(_FROM_THE_HOUR, _HOUR),
)
_LATE_HOUR = cardinals(range(13, 24))
_OF_24_HOURS = one_of(
    in_order(one_of(_LATE_HOUR, OH_DIGIT, "zero", in_order(OH, OH)), _MINUTE),
    in_order(one_of(cardinals(range(10, 24)), OH_DIGIT, "zero"), "hundred", maybe("hours")),
    in_order(_LATE_HOUR, "o'clock"),
)
_NAMED_TIME = in_order(maybe(one_of("twelve", _FROM_THE_HOUR)), one_of(*_NAMED_HOURS))
_TIME = one_of(
    _ON_THE_DIAL,
    in_order(_ON_THE_DIAL, one_of(one_of(*_HALVES), one_of(*_PARTS_OF_DAY))),
    one_of(_OF_24_HOURS, _NAMED_TIME),
)


def _read_time(phrase: Phrase, now: datetime) -> Meaning:
    text = " ".join(phrase)
    suffix = next((suffix for suffix in (*_HALVES, *_PARTS_OF_DAY) if text.endswith(" " + suffix)), "")
    words = tuple(text.removesuffix(suffix).split())
    hour, minutes = _hour_and_minutes(words)
    time = hour * 60 + minutes
    if suffix in _HALVES:
        return clock_meaning(hour % 12 * 60 + _HALVES[suffix] + minutes)
    if suffix:
        return clock_meaning(next_on_the_dial(time, _PARTS_OF_DAY[suffix] * 60))
    if hour > 12 or words[0] in ("oh", "o", "zero") or "hundred" in words or words[-1] in _NAMED_HOURS:
        return clock_meaning(time)
    return clock_meaning(next_on_the_dial(time, now.hour * 60 + now.minute), ambiguous=True)


def _hour_and_minutes(words: Phrase) -> tuple[int, int]:
    """The hour that is named, and the minutes after it (negative for "ten to five")."""
    at = next((index for index, word in enumerate(words) if word in _DIRECTIONS), None)
    if at is not None:
        minutes = _SHARES_OF_HOUR.get(words[at - 1]) or read_whole(words[:at]) or 1  # "A minute".
        return _hour_and_minutes(words[at + 1 :])[0], minutes * _DIRECTIONS[words[at]]
    if words[-1] in _NAMED_HOURS:
        return _NAMED_HOURS[words[-1]], 0
    if "hundred" in words:
        return read_whole(words[: words.index("hundred")]), 0
    length = 2 if words[:2] in BELOW_100[21:24] or (not read_whole(words[:1]) and _is_padded(words)) else 1
    return read_whole(words[:length]), read_whole(words[length:])


def _is_padded(words: Phrase) -> bool:
    """Whether a time that starts with a zero has a two-word hour: "oh nine ten", but not "zero oh nine"."""
    return read_whole(words[1:2]) < 10 and (len(words) > 3 or read_whole(words[2:]) >= 10)


TIME = PatternList(_TIME, _read_time)

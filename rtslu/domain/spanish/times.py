"""The built-in lists `date`, `time` and `duration` in Spanish."""

from datetime import date, datetime, timedelta

from rtslu.domain.calendar import clock_meaning, next_on_the_dial, resolve_date
from rtslu.domain.language import Phrase
from rtslu.domain.patterns import in_order, maybe, one_of
from rtslu.domain.spanish.numbers import BELOW_1000, cardinals, read_whole
from rtslu.domain.tree import Meaning, Node, PatternList

MONTHS = (
    *("enero", "febrero", "marzo", "abril", "mayo", "junio"),
    *("julio", "agosto", "septiembre", "octubre", "noviembre", "diciembre"),
)
_WEEKDAYS = ("lunes", "martes", "miercoles", "jueves", "viernes", "sabado", "domingo")
_DAYS_AHEAD = {
    "hoy": 0,
    "esta noche": 0,
    "manana": 1,
    "pasado manana": 2,
    "ayer": -1,
    "dentro de una semana": 7,
}
_DAYS_IN = {"dias": 1, "semanas": 7}

_WEEKDAY = one_of(*_WEEKDAYS)
_DAY = one_of("primero", "uno", cardinals(range(2, 32)))
_YEAR = in_order(one_of("mil novecientos", "dos mil"), maybe(cardinals(range(1, 100))))
_OF_MONTH = in_order("de", one_of(*MONTHS), maybe(one_of("de", "del"), _YEAR))
_DATE = one_of(
    one_of(*_DAYS_AHEAD, in_order("dentro de", cardinals(range(2, 31)), one_of(*_DAYS_IN))),
    one_of(
        in_order(maybe(one_of("el", "este", "el proximo")), _WEEKDAY), in_order("el", _WEEKDAY, "que viene")
    ),
    one_of(in_order(maybe("el"), maybe(one_of("dia", _WEEKDAY)), _DAY, _OF_MONTH), in_order("el dia", _DAY)),
)


def _read_date(phrase: Phrase, now: datetime) -> Meaning | None:
    today, text = now.date(), " ".join(phrase)
    weekday = next((_WEEKDAYS.index(word) for word in phrase if word in _WEEKDAYS), None)
    at = next((at for at, word in enumerate(phrase) if word in MONTHS), len(phrase))
    number = read_whole(phrase[:at]) + ("primero" in phrase)
    day: date | None
    if text in _DAYS_AHEAD or phrase[-1] in _DAYS_IN:
        day = today + timedelta(_DAYS_AHEAD.get(text, number * _DAYS_IN.get(phrase[-1], 0)))
    elif weekday is not None and not number:
        ahead = (weekday - today.weekday()) % 7  # On a Friday, only "este viernes" is today.
        day = today + timedelta(ahead if phrase[0] == "este" else ahead or 7)
    else:
        month = MONTHS.index(phrase[at]) + 1 if phrase[at:] else None
        day = resolve_date(number, month, read_whole(phrase[at:]) or None, today)
    return Meaning(day.isoformat()) if day and weekday in (None, day.weekday()) else None


# The hour at which each part's twelve hours begin.
_PARTS_OF_DAY = {
    "de la madrugada": 0,
    "de la manana": 1,
    "del mediodia": 11,
    "de la tarde": 12,
    "de la noche": 17,
}
_PARTS_OF_DAY |= {"a m": 0, "p m": 12}
_NAMED_HOURS = {"mediodia": 12, "medianoche": 0}
_SHARES = {"media": 30, "cuarto": 15}
_HOUR = one_of("una", cardinals(range(2, 13)))
_MINUTES = one_of(
    one_of("y media", "y cuarto", "menos cuarto", "en punto"),
    in_order("y", cardinals(range(1, 60))),
    one_of(
        cardinals(range(10, 60)),
        in_order("cero", cardinals(range(1, 10))),
        in_order("menos", cardinals(range(1, 30))),
    ),
)
_TIME = one_of(
    in_order(_HOUR, maybe(_MINUTES), maybe(one_of(*_PARTS_OF_DAY))),
    one_of(in_order(cardinals([0, *range(13, 24)]), maybe(one_of(_MINUTES, "horas"))), one_of(*_NAMED_HOURS)),
)


def _read_time(phrase: Phrase, now: datetime) -> Meaning:
    if phrase[0] in _NAMED_HOURS:
        return clock_meaning(60 * _NAMED_HOURS[phrase[0]])
    hour, rest = read_whole(phrase[:1]), phrase[1:]
    minutes = read_whole(rest) + sum(_SHARES.get(word, 0) for word in rest)
    time = 60 * hour + minutes * (-1 if "menos" in rest else 1)
    start = next((start for part, start in _PARTS_OF_DAY.items() if " ".join(rest).endswith(part)), None)
    if start is not None:  # By the hour that is named: "la una menos diez de la tarde" is 12:50.
        return clock_meaning(next_on_the_dial(60 * hour, 60 * start) + time - 60 * hour)
    if not 1 <= hour <= 12:
        return clock_meaning(time)
    return clock_meaning(next_on_the_dial(time, 60 * now.hour + now.minute), ambiguous=True)


_SECONDS_IN = {"segundo": 1, "minuto": 60, "hora": 3600, "dia": 86_400, "semana": 604_800}
_FRACTIONS = {"medio": 0.5, "media": 0.5, "cuarto": 0.25}
_FIXED = {"un cuarto de hora": 900, "tres cuartos de hora": 2700, "media hora": 1800, "medio minuto": 30}


def _duration() -> Node:
    starts: list[Node] = []
    for unit in _SECONDS_IN:
        more = [in_order(maybe("y"), one_of(*starts))] if starts else []
        starts.append(
            in_order(
                BELOW_1000, one_of(unit + "s", unit), maybe(one_of(*more, in_order("y", one_of(*_FRACTIONS))))
            )
        )
    return one_of(*starts, one_of(*_FIXED, "hora y media"))


def _read_duration(phrase: Phrase, now: datetime) -> Meaning:
    total, unit, start = 0.0, 0, 0
    for at, word in enumerate(phrase):
        if word.removesuffix("s") in _SECONDS_IN:
            unit = _SECONDS_IN[word.removesuffix("s")]
            total, start = total + unit * max(read_whole(phrase[start:at]), 1), at + 1
    total = _FIXED.get(" ".join(phrase), total + unit * _FRACTIONS.get(phrase[-1], 0.0))
    return Meaning(int(total) if total == int(total) else total)


DATE = PatternList(_DATE, _read_date, said_with_pauses=True)
TIME = PatternList(_TIME, _read_time)
DURATION = PatternList(_duration(), _read_duration)

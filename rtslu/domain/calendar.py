"""The arithmetic behind dates and times, in any language. Times count minutes from midnight."""

from calendar import monthrange
from collections.abc import Iterable
from datetime import date

from rtslu.domain.tree import Meaning

HALF_DAY = 12 * 60
_LONGEST_LEAP_GAP = 8  # Years, as from 2096 to 2104.


def resolve_date(day: int, month: int | None, year: int | None, today: date) -> date | None:
    """A partial date resolves forward. None if there is no such day."""
    months: Iterable[tuple[int, int]]
    if month is None:  # No run of three months lacks a 31st.
        counted = (divmod(today.year * 12 + today.month - 1 + ahead, 12) for ahead in range(3))
        months = ((year, month + 1) for year, month in counted)
    else:
        months = (
            (one, month)
            for one in ([year] if year else range(today.year, today.year + _LONGEST_LEAP_GAP + 1))
        )
    dates = (date(year, month, day) for year, month in months if day <= monthrange(year, month)[1])
    return next((found for found in dates if year or found >= today), None)


def next_on_the_dial(time: int, start: int) -> int:
    return start + (time - start) % HALF_DAY


def clock_meaning(time: int, ambiguous: bool = False) -> Meaning:
    hour, minute = divmod(time % (2 * HALF_DAY), 60)
    return Meaning(f"{hour:02}:{minute:02}", ambiguous)

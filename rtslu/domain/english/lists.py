"""The lists that every domain has without declaring them."""

from collections.abc import Mapping

from rtslu.domain.english.codes import DIGIT_STRING, LETTER_STRING
from rtslu.domain.english.dates import DATE
from rtslu.domain.english.durations import DURATION
from rtslu.domain.english.quantities import NUMBER, ORDINAL
from rtslu.domain.english.times import TIME
from rtslu.domain.tree import PatternList

BUILTIN_LISTS: Mapping[str, PatternList] = {
    "number": NUMBER,
    "ordinal": ORDINAL,
    "digits": DIGIT_STRING,
    "letters": LETTER_STRING,
    "date": DATE,
    "time": TIME,
    "duration": DURATION,
}

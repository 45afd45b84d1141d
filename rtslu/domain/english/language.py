"""English."""

from rtslu.domain.english.chatter import CHATTER
from rtslu.domain.english.codes import DIGIT_STRING, LETTER_STRING
from rtslu.domain.english.cues import CUES
from rtslu.domain.english.dates import DATE, MONTHS, WEEKDAYS
from rtslu.domain.english.durations import DURATION
from rtslu.domain.english.likelihood import log_likelihood
from rtslu.domain.english.numbers import say_quantity
from rtslu.domain.english.quantities import NUMBER, ORDINAL
from rtslu.domain.english.scanning import scan
from rtslu.domain.english.spelling import ABBREVIATIONS
from rtslu.domain.english.times import TIME
from rtslu.domain.language import Language

_SAMPLE_TEXTS = (
    "alex", "maria lopez", "sam", "doctor patel", "lunch is ready", "the meeting has moved", "blue umbrella",
    "see you at the entrance", "we are running late", "a black leather wallet", "happy birthday", "keys",
    "call the office", "the delivery has arrived", "yellow submarine", "my reading glasses", "jordan",
)  # fmt: skip

LANGUAGE = Language(
    code="en",
    scan=scan,
    say_numeral=say_quantity,
    cues=CUES,
    lists={
        "number": NUMBER,
        "ordinal": ORDINAL,
        "digits": DIGIT_STRING,
        "letters": LETTER_STRING,
        "date": DATE,
        "time": TIME,
        "duration": DURATION,
    },
    calendar_names={"days": [*map(str.title, WEEKDAYS)], "months": [*map(str.title, MONTHS)]},
    abbreviations=ABBREVIATIONS,
    ordinal_mark="th",
    sample_texts=_SAMPLE_TEXTS,
    chatter=CHATTER,
    log_likelihood=log_likelihood,
)

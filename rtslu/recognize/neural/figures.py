"""Numbers that the acoustic model writes in figures, as the words that may have been said."""

import re
from itertools import islice, product

from rtslu.domain.language import Language

BEGINS_FIGURE = re.compile(r" ?[\d$]| -$")
FIGURE_AND_WORD = re.compile(r"(?P<figure>.*\d)-?(?P<word>[a-z]+)")  # Such as the start of "12-ounce".
MAX_FIGURE = 24  # Characters.
_MAX_READINGS = 32


def figure_readings(language: Language, figure: str) -> list[str]:
    """The most usual first."""
    as_time = re.sub(r"^(\d\d?)\.([0-5]\d)(?!\d)", r"\1:\2", figure)
    # The model writes a large quantity with commas, and a decimal without a last zero.
    as_digits = re.sub(r"^\d{5,}", lambda found: " ".join(found[0]), figure)
    forms = (as_time, figure) if re.match(r"\d+\.\d0", figure) else (as_digits, figure, as_time)
    readings = (
        " ".join(word for phrase in phrases for word in phrase)
        for written in dict.fromkeys(forms)
        for phrases in islice(
            product(*(token.readings for token in language.tokenize(written))), _MAX_READINGS
        )
    )
    return list(dict.fromkeys(readings))

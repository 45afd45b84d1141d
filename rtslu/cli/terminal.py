"""Text for people, in which whatever a user wrote or said stays text."""

import logging
import re
import sys
from contextlib import suppress

# Control characters but tab and newline, bidirectional overrides, and surrogates, which UTF-8 cannot carry.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
ERASE_LINE = "\x1b[K"


def printable(text: str) -> str:
    """`text` with anything that a terminal would obey spelt out, as in `\\x1b`."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def tell(text: str) -> None:
    """Say something to the operator, on standard error."""
    with suppress(OSError):
        print(printable(text), file=sys.stderr, flush=True)


class LogFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return ERASE_LINE * sys.stderr.isatty() + printable(
            level + super().format(record)
        )  # A meter may be there.

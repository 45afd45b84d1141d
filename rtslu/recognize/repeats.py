"""A short cut through the encoder can lose or gain one of two like words."""

import re

# Only in digits and spelling would the sentence still make sense. Two of "<unk>" are no repeat.
_SYMBOL = "(?:oh|zero|one|two|three|four|five|six|seven|eight|nine|[b-hj-z])"
_REPEATABLE = re.compile(rf"(?<!\S)(?:{_SYMBOL}(?: {_SYMBOL}|$)|([^\s<]+) \1)(?!\S)")


def may_hide_a_repeat(text: str) -> bool:
    return _REPEATABLE.search(text) is not None

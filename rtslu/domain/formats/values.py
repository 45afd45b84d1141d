"""Lists of values and names of intents, as every file format reads them."""

import logging
from collections.abc import Iterable
from itertools import chain, islice, product
from typing import Protocol

from rtslu.domain.language import Language, Phrase
from rtslu.domain.tree import MAX_INTENT_NAME, Meaning, ValueList, is_topic_safe
from rtslu.errors import DomainError

MAX_LIST_VALUES = 200_000
MAX_LIST_PHRASES = 2_000_000
MAX_READINGS = 24  # Of one written value, where several numerals would multiply theirs.

log = logging.getLogger(__name__)


class Located(Protocol):
    """Something in a file."""

    @property
    def place(self) -> str: ...

    def error(self, message: str) -> DomainError: ...


def check_intent(name: str, item: Located) -> None:
    if not is_topic_safe(name):
        raise item.error(
            f"the intent name {name[:MAX_INTENT_NAME]!r} cannot be part of an MQTT topic. "
            f"Use up to {MAX_INTENT_NAME} printable characters, without /, + or #."
        )


def number_range(
    item: Located, language: Language, first: int, last: int, step: int, parts: int = 1, scale: float = 1
) -> ValueList:
    if step < 1 or last < first:
        raise item.error("a range runs upward: put the lower end first, and make the step at least 1.")
    if ((last - first) // step + 1) * parts > MAX_LIST_VALUES:
        raise item.error(f"the range has over {MAX_LIST_VALUES:,} values. Use the built-in {{number}} list.")
    numbers = [whole + part / parts for whole in range(first, last + 1, step) for part in range(parts)]
    return collect(
        (item, Meaning(_plain(number * scale)), _number_phrases(_plain(number), language))
        for number in numbers
        if number <= last
    )


def collect(rows: Iterable[tuple[Located, Meaning, list[Phrase]]]) -> ValueList:
    """One value's usual phrase outranks another's rarer one; otherwise the first value wins."""
    usual: dict[Phrase, Meaning] = {}
    rarer: dict[Phrase, Meaning] = {}
    for item, meaning, (first, *others) in rows:
        if (holder := usual.setdefault(first, meaning)).value != meaning.value:
            log.warning(
                "%s: %r is said like %r, which wins. Give it other words.",
                item.place,
                meaning.value,
                holder.value,
            )
        for phrase in others:
            rarer.setdefault(phrase, meaning)
        if len(usual) + len(rarer) > MAX_LIST_PHRASES:
            raise item.error(f"the list has over {MAX_LIST_PHRASES:,} phrases. Simplify its templates.")
    return ValueList(usual | {phrase: meaning for phrase, meaning in rarer.items() if phrase not in usual})


def _plain(number: float) -> float:
    rounded = round(float(number), 9)
    return int(rounded) if rounded.is_integer() else rounded


def _number_phrases(number: float, language: Language) -> list[Phrase]:
    # A room or a flight is also "two fifteen" or "one oh five".
    as_label = written_phrases(str(number), language) if 100 <= number < 10_000 else []
    return list(dict.fromkeys([*language.say_number(number), *as_label]))


def written_phrases(text: str, language: Language) -> list[Phrase]:
    readings = [token.readings for token in language.tokenize(text)]
    if not readings:
        return []
    usual = [choices[0] for choices in readings]
    # Vary one token at a time first, so that the cap drops only the rarest combinations.
    single = (
        (*usual[:at], other, *usual[at + 1 :]) for at, choices in enumerate(readings) for other in choices
    )
    combined = chain(single, islice(product(*readings), MAX_READINGS))
    return list(dict.fromkeys(sum(choice, ()) for choice in combined))[:MAX_READINGS]

"""Messages on their way to the broker. The queue is bounded, and nothing in it outlives its use."""

import json
import logging
import time
from asyncio import Event
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from rtslu.frames import Value

MAX_LETTERS = 2000

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Letter:
    """One message. The payload is fixed, so a redelivery is the same message with the same id."""

    topic: str  # Below the site's prefix.
    payload: str
    qos: int
    retain: bool = False
    deadline: float | None = None  # By the monotonic clock. Without one it is for this connection only.
    result_id: str | None = None  # Set on results, whose loss is counted.
    is_foreign: bool = False  # The topic is another protocol's, and whole.


class Outbox:
    def __init__(self, lifetime_s: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.connected = False
        self.dropped_results = 0
        self.has_letters = Event()
        self.is_empty = Event()
        self.is_empty.set()
        self._lifetime_s = lifetime_s
        self._clock = clock
        self._letters: dict[Letter, None] = {}  # An ordered set.

    def post(self, topic: str, payload: Mapping[str, Value], result_id: str | None = None) -> None:
        """Deliver at least once, across reconnections, unless its lifetime runs out first."""
        deadline = self._clock() + self._lifetime_s
        self._add(Letter(topic, json.dumps(payload), qos=1, deadline=deadline, result_id=result_id))

    def announce(
        self,
        topic: str,
        payload: Mapping[str, Value],
        qos: int = 0,
        retain: bool = False,
        is_foreign: bool = False,
    ) -> None:
        """Send news that is of use only now, if there is a connection."""
        if self.connected:
            self._add(Letter(topic, json.dumps(payload), qos, retain, is_foreign=is_foreign))

    def due(self) -> list[Letter]:
        """The letters to send, oldest first. Each stays here until it is settled or dropped."""
        for letter in list(self._letters):
            if letter.deadline is None:
                if not self.connected:
                    self.settle(letter)
            elif letter.deadline <= self._clock():
                self.drop(letter, f"the broker did not take it within {self._lifetime_s:g} s")
        return list(self._letters)

    def seconds_left(self, letter: Letter) -> float | None:
        return None if letter.deadline is None else letter.deadline - self._clock()

    def settle(self, letter: Letter) -> None:
        self._letters.pop(letter, None)
        if not self._letters:
            self.has_letters.clear()
            self.is_empty.set()

    def drop(self, letter: Letter, why: str) -> None:
        if letter.result_id and letter in self._letters:
            self.dropped_results += 1
            log.warning("dropped result %s: %s", letter.result_id, why)
        self.settle(letter)

    def drop_all(self, why: str) -> None:
        for letter in list(self._letters):
            self.drop(letter, why)

    def _add(self, letter: Letter) -> None:
        if len(self._letters) >= MAX_LETTERS:
            self.drop(next(iter(self._letters)), "the outbox is full")
        self._letters[letter] = None
        self.has_letters.set()
        self.is_empty.clear()

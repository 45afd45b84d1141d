"""Whether the site is speaking, or has been told not to listen."""

import asyncio
from collections.abc import Callable

_MIN_SECONDS, _MAX_SECONDS, _CHARACTERS_PER_SECOND = 10, 300, 8


class Voice:
    """`on_change` is called when `is_muted` may have changed."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._saying: dict[str | None, asyncio.TimerHandle] = {}
        self._reasons: set[str] = set()

    @property
    def is_speaking(self) -> bool:
        return bool(self._saying)

    @property
    def is_muted(self) -> bool:
        return bool(self._saying or self._reasons)

    def began(self, say_id: str | None, text: str) -> None:
        """It lapses, so that a missing speech service cannot leave the site deaf."""
        if say_id not in self._saying:
            seconds = min(_MIN_SECONDS + len(text) / _CHARACTERS_PER_SECOND, _MAX_SECONDS)
            self._saying[say_id] = asyncio.get_running_loop().call_later(seconds, self.finished, say_id)
            self._on_change()

    def finished(self, say_id: str | None) -> None:
        if timer := self._saying.pop(say_id, None):
            timer.cancel()
            self._on_change()

    def toggle(self, on: bool, reason: str) -> None:
        if not on:
            self._reasons.add(reason if reason in ("dialogueSession", "playAudio", "ttsSay") else "")
        self._reasons -= ({reason} if reason else set(self._reasons)) if on else set()
        self._on_change()

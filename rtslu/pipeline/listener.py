"""Audio in, events out, under a dialogue manager's control."""

from collections.abc import AsyncIterator
from pathlib import Path
from typing import Self

from rtslu.audio.sources import AudioSource
from rtslu.frames import Context, Value
from rtslu.pipeline.events import Applied, Event, Status
from rtslu.pipeline.options import Options


class Listener:
    def __init__(self, domain: str | Path, source: AudioSource, options: Options | None = None) -> None: ...

    async def __aenter__(self) -> Self:
        raise NotImplementedError

    async def __aexit__(self, *_: object) -> None: ...

    def events(self) -> AsyncIterator[Event]:
        raise NotImplementedError

    def status(self) -> Status:
        raise NotImplementedError

    async def set(
        self, *, mute: bool | None = None, context: Context | None = None, ttl_s: float | None = None
    ) -> Applied:
        raise NotImplementedError

    async def set_list(self, name: str, values: Value) -> Applied:
        raise NotImplementedError

    async def reload(self) -> Applied:
        raise NotImplementedError

    async def talk(self) -> Applied:
        raise NotImplementedError

    async def done(self) -> Applied:
        raise NotImplementedError

    async def cancel(self) -> Applied:
        raise NotImplementedError

    async def parse(self, text: str) -> Applied:
        raise NotImplementedError

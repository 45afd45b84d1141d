"""What the commands that serve until they are stopped have in common."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any

from rtslu.pipeline.tasks import race


def run_until_stopped(job: Coroutine[Any, Any, None]) -> None:
    async def run() -> None:
        leaving = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, leaving.set)
        await race(job, leaving.wait())

    asyncio.run(run())

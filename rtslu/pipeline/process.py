"""The parent's end of one worker process."""

import asyncio
import os
import pickle
import signal
from contextlib import suppress
from typing import Any, Self

from rtslu.children import child_command, child_options
from rtslu.pipeline.worker import CANCEL, HEADER, encode
from rtslu.recognize.engine import Cancelled

_NICENESS = 10  # A tenth of a contested core, so a busy machine does not starve it.
_CANCEL_EVERY_SECONDS = 0.02  # The first may reach the engine before its pass has begun.


class WorkerGone(Exception):
    """The process died, or hung and was killed."""


class WorkerProcess:
    """One request at a time. Its owner runs `serve`, which returns when the process has ended."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        if process.stdin is None or process.stdout is None:
            raise ValueError("A worker needs both pipes.")
        self._process, self._requests, self._replies = process, process.stdin, process.stdout
        self._reply: asyncio.Future[Any] | None = None
        self._seconds_left = 0.0
        self._unwanted = asyncio.Event()
        self._ending: str | None = None

    @classmethod
    async def spawn(cls) -> Self:
        process = await asyncio.create_subprocess_exec(
            *child_command("rtslu.pipeline.worker"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            **child_options(),
        )
        return cls(process)

    @property
    def pid(self) -> int:
        return self._process.pid

    def give_way(self) -> None:
        """Leave the cores to the other engines when they want them."""
        with suppress(ProcessLookupError):
            os.setpriority(os.PRIO_PROCESS, self.pid, os.nice(0) + _NICENESS)

    async def serve(self) -> str:
        """Deliver replies until the process ends, and say how it did."""
        try:
            async with asyncio.TaskGroup() as tasks:
                helpers = [
                    tasks.create_task(self._kill_if_hung()),
                    tasks.create_task(self._cancel_unwanted()),
                ]
                await self._read_replies()
                for helper in helpers:
                    helper.cancel()
        finally:
            self._kill("it was stopped" if not self._replies.at_eof() else "it died")
            if self._reply and not self._reply.done():
                self._reply.set_result(WorkerGone(self._ending))
            self._requests.close()
            await self._process.wait()
        return f"{self._ending}, exit code {self._process.returncode}"

    async def settle(self) -> None:
        """Wait out a request whose caller has gone."""
        if self._reply:
            await asyncio.shield(self._reply)

    async def call(self, method: str, arguments: tuple[object, ...], limit_seconds: float) -> Any:
        await self.settle()
        while not self._ending:
            self._requests.write(encode((method, arguments)))
            self._reply = asyncio.get_running_loop().create_future()
            self._seconds_left = limit_seconds
            try:
                reply = await asyncio.shield(self._reply)
            except asyncio.CancelledError:
                if method == "recognize" and not self._reply.done():
                    self._unwanted.set()
                raise
            if not isinstance(reply, Exception):
                return reply
            if not isinstance(reply, Cancelled):  # That was meant for the request before: ask again.
                raise reply
        raise WorkerGone(self._ending)

    async def _read_replies(self) -> None:
        with suppress(asyncio.IncompleteReadError):
            while True:
                (size,) = HEADER.unpack(await self._replies.readexactly(HEADER.size))
                reply = pickle.loads(await self._replies.readexactly(size))
                self._unwanted.clear()
                if self._reply:
                    self._reply.set_result(reply)

    async def _cancel_unwanted(self) -> None:
        while await self._unwanted.wait():
            if self._unwanted.is_set() and not self._requests.is_closing():
                self._requests.write(CANCEL)
            await asyncio.sleep(_CANCEL_EVERY_SECONDS)

    async def _kill_if_hung(self) -> None:
        # Ticks, not a deadline: time in which this process did not run is not held against the worker.
        while self._seconds_left >= 0 or not self._reply or self._reply.done():
            await asyncio.sleep(1)
            self._seconds_left -= 1
        self._kill("it hung")

    def _kill(self, why: str) -> None:
        self._ending = self._ending or why
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)  # Process.kill would reap it behind asyncio's back.

"""The engines side by side, and the budget that limits the wait for them."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from rtslu.domain.tree import Domain
from rtslu.errors import ModelError, RtsluError
from rtslu.hypotheses import Recognition
from rtslu.pipeline.lineup import EngineSpec, engine_names, engine_spec
from rtslu.pipeline.options import Options
from rtslu.pipeline.process import WorkerGone
from rtslu.pipeline.supervisor import Supervisor, Take
from rtslu.pipeline.tasks import in_thread, stop
from rtslu.recognize.engine import Setup

log = logging.getLogger(__name__)

MIN_BUDGET_SECONDS = 1.5
MAX_BUDGET_SECONDS = 10.0
BUDGET_MARGIN = 3  # Times the expected pass: a busy machine's passes vary that much.
REVIVAL_SECONDS = 20


@dataclass(frozen=True)
class Hearing:
    recognitions: tuple[Recognition, ...]
    late: tuple[str, ...]


class Engines:
    """`workers` has the most accurate engine last. Whoever calls `start` must call `close`."""

    def __init__(self, options: Options, on_change: Callable[[], None] = lambda: None) -> None:
        self.workers: list[Supervisor] = []
        self.missed_deadlines = 0
        self._options = options
        self._on_change = on_change
        self._running: list[asyncio.Task[None]] = []
        self._setup: Setup | None = None

    @property
    def alive(self) -> tuple[str, ...]:
        return tuple(worker.spec.name for worker in self.workers if worker.alive)

    async def start(self, domain: Domain, for_batch: bool = False) -> None:
        for name in engine_names(domain, self._options):
            self.add(await in_thread(partial(engine_spec, name, self._options, for_batch)))
        await self.wait_alive()

    def add(self, spec: EngineSpec) -> None:
        self.workers.append(Supervisor(spec, self._on_change))
        self._running.append(asyncio.create_task(self.workers[-1].run()))

    async def wait_alive(self) -> None:
        waiting = asyncio.gather(*(worker.wait_alive() for worker in self.workers))
        try:
            awaited: list[asyncio.Future[Any]] = [waiting, *self._running]
            done, _ = await asyncio.wait(awaited, return_when=asyncio.FIRST_COMPLETED)
        finally:
            await stop(waiting)
        for task in done:
            task.result()

    async def watch(self) -> None:
        """Raise whatever ends a supervisor."""
        done, _ = await asyncio.wait(self._running, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()

    async def close(self) -> None:
        await stop(*self._running)

    async def configure(self, setup: Setup) -> list[str]:
        """Change every engine or, if one refuses, none. Returns their warnings."""
        replies = await self._configure_each(setup)
        for worker, reply in zip(self.workers, replies, strict=True):
            if isinstance(reply, BaseException):
                if self._setup:
                    await self._configure_each(self._setup)
                if isinstance(reply, WorkerGone):
                    raise ModelError(
                        f"{setup.grammar.domain.source}: the {worker.spec.name} engine stopped while loading "
                        f"it ({reply}). Try again, or with shorter lists."
                    )
                raise reply
        self._setup = setup
        return list(dict.fromkeys(line for reply in replies if isinstance(reply, list) for line in reply))

    async def _configure_each(self, setup: Setup) -> list[list[str] | BaseException]:
        calls = (worker.configure(setup) for worker in self.workers)
        return await asyncio.gather(*calls, return_exceptions=True)

    async def deadline(self, take: Take, last_speech: float | None) -> float | None:
        """When to stop waiting, by time.monotonic(). `last_speech` is None if audio outruns the clock."""
        budget_ms = self._options.budget_ms
        if last_speech is not None and budget_ms is not None:
            return last_speech + budget_ms / 1000
        if last_speech is not None:
            expected = max(worker.slowness for worker in self.workers) * (take.seconds + 1)
            budget = max(MIN_BUDGET_SECONDS, BUDGET_MARGIN * expected)
            return min(time.monotonic() + budget, last_speech + MAX_BUDGET_SECONDS)
        if budget_ms is None:
            return None
        for worker in self.workers:  # In real time they would have done this during the speech.
            with suppress(WorkerGone, RtsluError):
                await worker.feed(take)
        return time.monotonic() + budget_ms / 1000


class Round:
    """One question to the engines. Use it with `async with`, which withdraws what is unanswered."""

    def __init__(
        self,
        engines: Engines,
        take: Take,
        deadline: float | None,
        patience: float | None = 0.0,
        paused: asyncio.Event | None = None,
    ) -> None:
        """The most accurate engine is asked at once, and the backup never before `paused` is set.

        From then, the backup is held for `patience` seconds (None: for ever), or until `best` or `all`.
        """
        self._paused, self._patience, self._backup_wanted = paused, patience, asyncio.Event()
        self._engines, self._take, self._deadline = engines, take, deadline
        self._asked = time.monotonic()
        self.moments = {"asked": self._asked} | ({} if deadline is None else {"deadline": deadline})
        self._answers = {one: asyncio.create_task(self._ask(one)) for one in engines.workers}

    async def __aenter__(self) -> Round:
        return self

    async def __aexit__(self, *_: object) -> None:
        await stop(*self._answers.values())

    async def most_accurate(self) -> list[Recognition]:
        """That engine's answer, or none if it misses the deadline."""
        answer = list(self._answers.values())[-1]
        await self._wait([answer], self._deadline)
        return answer.result() if answer.done() else []

    async def best(self, grace_seconds: float) -> Hearing:
        """What has come shortly after the most accurate engine's answer. A held backup gets its time back."""
        held = 0.0 if self._patience == 0 else time.monotonic() - self._asked
        self._backup_wanted.set()
        answers = list(self._answers.values())
        if await self.most_accurate() and self._deadline is not None:
            await self._wait(answers, min(self._deadline, time.monotonic() + held + grace_seconds))
            return self.so_far()
        return await self.all()

    async def all(self) -> Hearing:
        """What has come by the deadline."""
        self._backup_wanted.set()
        await self._wait(list(self._answers.values()), self._deadline)
        for worker, answer in self._answers.items():
            if not answer.done():
                waited = time.monotonic() - self._asked
                log.warning("the %s engine missed the budget, after %.0f ms", worker.spec.name, 1000 * waited)
                self._engines.missed_deadlines += 1
                worker.slowness = max(worker.slowness, waited / (self._take.seconds + 1))
        return self.so_far()

    def so_far(self) -> Hearing:
        heard = {worker: answer.result() if answer.done() else [] for worker, answer in self._answers.items()}
        missing = [worker.spec for worker, recognitions in heard.items() if not recognitions]
        return Hearing(
            tuple(recognition for recognitions in heard.values() for recognition in recognitions),
            tuple(f"{spec.name}/{search}" for spec in missing for search in spec.recognizers),
        )

    async def _ask(self, worker: Supervisor) -> list[Recognition]:
        if worker is not self._engines.workers[-1]:
            if self._paused:
                await self._paused.wait()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._backup_wanted.wait(), self._patience)
        for _ in range(2):
            with suppress(WorkerGone, TimeoutError):
                if self._deadline is None or not self._engines.alive:
                    await asyncio.wait_for(worker.wait_alive(), REVIVAL_SECONDS)
                recognitions = await worker.recognize(self._take)
                self.moments[worker.spec.name] = time.monotonic()
                return recognitions
        return []

    @staticmethod
    async def _wait(answers: Sequence[asyncio.Task[list[Recognition]]], deadline: float | None) -> None:
        await asyncio.wait(answers, timeout=None if deadline is None else max(deadline - time.monotonic(), 0))

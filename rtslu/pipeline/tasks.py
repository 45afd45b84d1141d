"""Starting and stopping work so that no failure goes unseen."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any


def is_running(task: asyncio.Task[None] | None) -> bool:
    return task is not None and not task.done()


def failure_of(task: asyncio.Future[Any]) -> BaseException | None:
    """Until it is asked, a cancelled task keeps its traceback, and so a turn's audio, in a cycle."""
    try:
        return task.exception()
    except asyncio.CancelledError:
        return None


async def stop(*tasks: asyncio.Future[Any]) -> None:
    """Cancel the tasks and wait until they have ended."""
    for task in tasks:
        task.cancel()
        task.add_done_callback(failure_of)
    await asyncio.gather(*tasks, return_exceptions=True)


async def together(*jobs: Coroutine[Any, Any, Any]) -> None:
    """Run the jobs at once. The first failure stops the rest, and is raised as it is."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await asyncio.gather(*tasks)
    finally:
        await stop(*tasks)


async def race(*coroutines: Coroutine[Any, Any, object]) -> None:
    """Run until one returns or raises, and stop the others. An error is raised as it is, in no group."""
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await stop(*tasks)
    for task in done:
        task.result()


async def in_thread[T](job: Callable[[], T]) -> T:
    """Like asyncio.to_thread, but a long download or compilation never holds up the exit."""
    outcome: Future[T] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(job())
            except BaseException as error:
                outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)

"""Recordings through the engines, as fast as they go."""

import asyncio
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sized
from pathlib import Path

from rtslu.frames import Context, Result
from rtslu.pipeline.options import Options
from rtslu.pipeline.recordings import Recording, Recordings
from rtslu.pipeline.session import Session
from rtslu.pipeline.tasks import stop

OVERLAP = 8  # Recordings in flight: enough that no engine waits for the other, or for the next file.
_MAX_PENDING = 64  # A doubtful recording queues several times, and those after it go on meanwhile.


def understand_files(
    domain: str | Path,
    recordings: Iterable[Recording],
    options: Options | None = None,
    context: Context | None = None,
) -> Generator[Result]:
    """One result per recording, in order. A file that cannot be read gives an `error` result."""
    options = options or Options()
    # With a budget, a recording must not spend it queueing behind another.
    is_lone = isinstance(recordings, Sized) and len(recordings) == 1
    overlap = OVERLAP if options.budget_ms is None and not options.remote and not is_lone else 1
    session = Session(domain, options)
    pending: deque[asyncio.Task[Result]] = deque()

    async def make_room(places: int) -> None:
        """Or return as soon as the oldest has its result."""
        while not pending[0].done():
            in_flight = [task for task in pending if not task.done()]
            if len(in_flight) < places and len(pending) < _MAX_PENDING:
                return
            await asyncio.wait(in_flight, return_when=asyncio.FIRST_COMPLETED)

    def results(places: int) -> Iterator[Result]:
        """Until fewer than so many are in flight."""
        while pending:
            runner.run(make_room(places))
            if not pending[0].done():
                return
            yield pending.popleft().result()

    with asyncio.Runner() as runner:  # The event loop runs only while the caller waits for the next result.
        try:
            runner.run(session.start(for_batch=overlap > 1))
            hearer = Recordings(session)
            for recording in recordings:
                job = hearer.understand(recording, context or {}, options.explain)
                pending.append(runner.get_loop().create_task(job))
                yield from results(overlap)
            yield from results(1)
        finally:
            runner.run(stop(*pending))
            runner.run(session.engines.close())

"""Recordings through the engines, as fast as they go."""

import asyncio
from collections import deque
from collections.abc import Generator, Iterable
from pathlib import Path

from rtslu.frames import Context, Result
from rtslu.pipeline.options import Options
from rtslu.pipeline.recordings import Recording, Recordings
from rtslu.pipeline.session import Session
from rtslu.pipeline.tasks import stop

OVERLAP = 8  # Recordings in flight: enough that no engine waits for the other, or for the next file.


def understand_files(
    domain: str | Path,
    recordings: Iterable[Recording],
    options: Options | None = None,
    context: Context | None = None,
) -> Generator[Result]:
    """One result per recording, in order. A file that cannot be read gives an `error` result."""
    options = options or Options()
    # With a budget, a recording must not spend it queueing behind another.
    overlap = OVERLAP if options.budget_ms is None and not options.remote else 1
    session = Session(domain, options)
    pending: deque[asyncio.Task[Result]] = deque()

    async def oldest() -> Result:
        return await pending.popleft()

    with asyncio.Runner() as runner:  # The event loop runs only while the caller waits for the next result.
        try:
            runner.run(session.start(for_batch=overlap > 1))
            hearer = Recordings(session)
            for recording in recordings:
                job = hearer.understand(recording, context or {}, options.explain)
                pending.append(runner.get_loop().create_task(job))
                if len(pending) == overlap:
                    yield runner.run(oldest())
            while pending:
                yield runner.run(oldest())
        finally:
            runner.run(stop(*pending))
            runner.run(session.engines.close())

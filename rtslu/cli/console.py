"""`rtslu console`: the console for a corpus, with no daemon."""

import asyncio
import os
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rtslu.cli.options import DomainArgument, EngineOption, HostOption, ModelDirOption, PortOption
from rtslu.cli.serving import run_until_stopped
from rtslu.domain.load import locate
from rtslu.pipeline.options import Options
from rtslu.pipeline.session import Session
from rtslu.serve.address import LOOPBACK
from rtslu.serve.console.guard import Access
from rtslu.serve.console.labels import Labels
from rtslu.serve.console.server import Console


def console(
    domain: DomainArgument,
    corpus: Annotated[
        Path | None, Parameter(help="The corpus to label and train on, or a recording's folder.")
    ] = None,
    /,
    *,
    queue: Annotated[
        Path | None,
        Parameter(
            metavar="FILE", help="What `rtslu select` printed. By default, queue.jsonl beside the corpus."
        ),
    ] = None,
    port: PortOption = 8080,
    host: HostOption = LOOPBACK,
    engine: EngineOption = "both",
    model_dir: ModelDirOption = None,
) -> None:
    """Serve the console, to try a domain and to label and train on a corpus.

    Any host but loopback needs a token in RTSLU_CONSOLE_TOKEN.
    """
    locate(domain)
    access, labels = (
        Access(host, port, os.environ.get("RTSLU_CONSOLE_TOKEN")),
        Labels(corpus, queue) if corpus else None,
    )

    async def serve() -> None:
        session = Session(domain, Options(engine=engine, model_dir=model_dir))
        try:
            async with Console(session, session.reload, labels).serving(access):
                await session.start(with_engines=False)
                await asyncio.Event().wait()
        finally:
            await session.engines.close()

    run_until_stopped(serve())

"""`rtslu wyoming`."""

import asyncio
import logging
import signal
from contextlib import closing

from rtslu.cli.options import (
    DomainArgument,
    EngineOption,
    HostOption,
    MinConfidenceOption,
    ModelDirOption,
    PortOption,
    WhisperOption,
)
from rtslu.cli.serving import run_until_stopped
from rtslu.errors import RtsluError
from rtslu.pipeline.options import Options
from rtslu.pipeline.session import Session
from rtslu.pipeline.tasks import race
from rtslu.serve import systemd
from rtslu.serve.address import LOOPBACK
from rtslu.serve.wyoming import Wyoming

log = logging.getLogger(__name__)


def wyoming(
    domain: DomainArgument,
    /,
    *,
    port: PortOption = 10300,
    host: HostOption = LOOPBACK,
    engine: EngineOption = "both",
    min_confidence: MinConfidenceOption = None,
    model_dir: ModelDirOption = None,
    whisper_model: WhisperOption = "small",
) -> None:
    """Serve speech-to-text and intents to Home Assistant.

    The protocol has no login, so whoever can reach the host may use it. SIGHUP rereads the domain.
    """
    options = Options(
        engine=engine, min_confidence=min_confidence, model_dir=model_dir, whisper_model=whisper_model
    )

    async def serve() -> None:
        session, hangup = Session(domain, options), asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, hangup.set)
        try:
            await session.start()
            with closing(await Wyoming(session).listen(host, port)):
                log.info("serving Wyoming on %s:%d", host, port)
                systemd.notify("READY=1")
                await race(session.engines.watch(), _reload_on(hangup, session))
        finally:
            await session.engines.close()

    run_until_stopped(serve())


async def _reload_on(hangup: asyncio.Event, session: Session) -> None:
    while await hangup.wait():
        hangup.clear()
        try:
            await session.reload()
            log.info("reloaded the domain")
        except RtsluError as error:
            log.warning("not reloaded, and the old domain stays in force: %s", error)

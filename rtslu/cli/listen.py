"""`rtslu listen`: the daemon."""

import asyncio
import os
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rtslu.domain.load import example_names, locate
from rtslu.errors import RtsluError
from rtslu.serve.settings import Flags, read_settings


def listen(
    domain: Annotated[
        str | None, Parameter(help="A grammar file, a trained folder, or the name of a shipped example.")
    ] = None,
    /,
    *,
    config: Annotated[Path | None, Parameter(metavar="FILE", help="A TOML file of these settings.")] = None,
    flags: Annotated[Flags | None, Parameter(name="*", allow_leading_hyphen=True)] = None,
) -> None:
    """Listen to a microphone and publish frames on MQTT.

    Each option may also be a variable such as RTSLU_SITE, or a key of the --config file.
    """
    from rtslu.cli.screen import Screen
    from rtslu.serve.daemon import Daemon

    given = flags.model_dump(exclude_unset=True) if flags else {}
    settings = read_settings(given, os.environ, config)
    domain = domain or settings.domain
    if not domain:
        raise RtsluError(
            f"no domain was given. Name a grammar file, a trained folder or an example: "
            f"{', '.join(example_names())}."
        )
    locate(domain)

    async def run(domain: str) -> None:
        daemon = Daemon(domain, settings)
        screen = Screen(lambda: daemon.listener.level_db, settings.share_rejected_text)
        try:
            await daemon.run(screen.watch)
        finally:
            screen.drain()

    asyncio.run(run(domain))

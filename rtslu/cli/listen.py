"""`rtslu listen`: the daemon."""

import asyncio
import logging
import os
import queue
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rtslu.cli.output import format_result
from rtslu.domain.load import example_names, locate
from rtslu.errors import RtsluError
from rtslu.pipeline.events import Answer
from rtslu.serve.settings import Flags, read_settings

_MAX_UNPRINTED = 10_000
_DRAIN_SECONDS = 5

log = logging.getLogger(__name__)


class _Printer:
    """Standard output in a thread, so that a full disk or a reader that has gone never stops the kiosk."""

    def __init__(self) -> None:
        self._lines: queue.Queue[str | None] = queue.Queue(_MAX_UNPRINTED)
        self._thread = threading.Thread(target=self._write, daemon=True)
        self._thread.start()

    def add(self, line: str | None) -> None:
        with suppress(queue.Full):
            self._lines.put_nowait(line)

    def drain(self) -> None:
        self.add(None)
        self._thread.join(_DRAIN_SECONDS)

    def _write(self) -> None:
        failing = False
        while (line := self._lines.get()) is not None:
            try:
                # Not sys.stdout: Python would wait at exit for the lock of a write that never ends.
                with open(sys.stdout.fileno(), "wb", closefd=False) as output:
                    output.write(f"{line}\n".encode())
                failing = False
            except OSError as error:
                if not failing:
                    log.warning(
                        "cannot write to standard output (%s); results still go to MQTT", error.strerror
                    )
                failing = True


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
    printer = _Printer()
    private = sys.stdout.isatty() or settings.share_rejected_text

    def show(answer: Answer) -> None:
        printer.add(format_result(answer.result if private else answer.shareable))

    async def run(domain: str) -> None:
        await Daemon(domain, settings, show).run()

    try:
        asyncio.run(run(domain))
    finally:
        printer.drain()

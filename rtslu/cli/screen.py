"""What `listen` prints: results, and in a terminal a line that shows what it is hearing."""

import logging
import queue
import shutil
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from rich.cells import set_cell_size

from rtslu.cli.output import format_result
from rtslu.cli.terminal import ERASE_LINE, printable
from rtslu.frames import describe_frames
from rtslu.pipeline.events import Answer, Event, Partial, Speech, Status

_MAX_UNPRINTED = 10_000
_DRAIN_SECONDS = 5
_REDRAW_SECONDS = 0.1
_METER_CELLS, _METER_FLOOR_DB = 14, -70

log = logging.getLogger(__name__)


class Screen:
    """It writes from a thread, so that a full disk or a reader that has gone never stops the kiosk."""

    def __init__(self, level_db: Callable[[], float], shares_text: bool) -> None:
        self._level_db, self._is_terminal = level_db, sys.stdout.isatty()
        self._shares_text = shares_text or self._is_terminal
        self._state, self._hearing = "", ""
        self._lines: queue.Queue[str | None] = queue.Queue(_MAX_UNPRINTED)
        self._failing = False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def watch(self, event: Event) -> None:
        if isinstance(event, Answer):
            self._add(format_result(event.result if self._shares_text else event.shareable))
        elif isinstance(event, Status):
            self._state = event.state
        elif isinstance(event, Speech):
            self._hearing = "..." if event.began else ""
        elif isinstance(event, Partial):
            self._hearing = "  ->  ".join(filter(None, [event.words, describe_frames(event.frames)]))

    def drain(self) -> None:
        self._add(None)
        self._thread.join(_DRAIN_SECONDS)

    def _add(self, line: str | None) -> None:
        with suppress(queue.Full):
            self._lines.put_nowait(line)

    def _work(self) -> None:
        erase = ERASE_LINE * self._is_terminal
        while True:
            try:
                line = self._lines.get(timeout=_REDRAW_SECONDS if self._is_terminal else None)
            except queue.Empty:
                self._write(f"{erase}{self._meter()}\r" if self._state else "")
                continue
            self._write(erase if line is None else f"{erase}{line}\n")
            if line is None:
                return

    def _meter(self) -> str:
        level = max(self._level_db(), _METER_FLOOR_DB)
        bar = "█" * round(_METER_CELLS * min(1 - level / _METER_FLOOR_DB, 1))
        line = f"{bar:·<{_METER_CELLS}} {level:3.0f} dB  {printable(self._hearing) or self._state}"
        return set_cell_size(line.replace("\n", " "), shutil.get_terminal_size().columns - 1).rstrip()

    def _write(self, text: str) -> None:
        try:
            # Not sys.stdout: Python would wait at exit for the lock of a write that never ends.
            with open(sys.stdout.fileno(), "wb", closefd=False) as output:
                output.write(text.encode())
            self._failing = False
        except OSError as error:
            if not self._failing:
                log.warning("cannot write to standard output (%s); results still go to MQTT", error.strerror)
            self._failing = True

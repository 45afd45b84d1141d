"""Progress on standard error: a bar on a terminal, a few lines in a log."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

from rtslu.cli.terminal import tell

_LOGGED_STEPS = 5


def track(items: Iterable[Any], title: str, total: int) -> Iterator[Any]:
    """A `total` of 0 is unknown."""
    if sys.stderr.isatty():
        from rich import console, progress

        yield from progress.track(
            items, title, total or None, console=console.Console(stderr=True), transient=True
        )
        return
    tell(title)
    for done, item in enumerate(items):
        if total and done and done % max(total // _LOGGED_STEPS, 1) == 0:
            tell(f"{title}: {done} of {total}")
        yield item

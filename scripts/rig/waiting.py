"""Waiting for another process."""

import time
from collections.abc import Callable


def wait_until[Found](condition: Callable[[], Found], what: str, timeout: float = 40) -> Found:
    """The condition's first true value. The timeout is generous, since a busy machine is no failure."""
    deadline = time.monotonic() + timeout
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(0.02)
    return found

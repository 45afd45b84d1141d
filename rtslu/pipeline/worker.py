"""The process that runs one engine: `python -m rtslu.pipeline.worker`.

Requests come on standard input and each gets one reply on standard output. An empty message is no request:
it cancels the recognition that is running.
"""

import ctypes
import gc
import os
import pickle
import pkgutil
import signal
import struct
import sys
import threading
from pathlib import Path
from queue import Queue
from typing import Any, BinaryIO

from rtslu.errors import RtsluError
from rtslu.recognize.engine import Cancelled, Engine

HEADER = struct.Struct("!I")
CANCEL = HEADER.pack(0)
_PR_SET_PDEATHSIG = 1
_GC_ALLOCATIONS = 20_000  # A search makes thousands of small objects, and frees them without a collection.
# glibc keeps what the longest pass needed. Taking that back costs the next one 20 ms, so some slack stays.
_SLACK_BYTES = 32 * 2**20


def encode(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(body)) + body


def _receive(pipe: BinaryIO, requests: Queue[bytes], engines: list[Engine]) -> None:
    while len(header := pipe.read(HEADER.size)) == HEADER.size:
        (size,) = HEADER.unpack(header)
        if len(body := pipe.read(size)) < size:
            break
        if body:
            requests.put(body)
        elif engines:
            engines[0].cancel()
    os._exit(0)  # The parent has gone.


def _perform(engines: list[Engine], method: str, arguments: tuple[Any, ...]) -> object:
    try:
        if engines:
            return getattr(engines[0], method)(*arguments)
        engines.append(pkgutil.resolve_name(method)(*arguments))  # The first request names the class.
    except (RtsluError, Cancelled) as error:
        return error
    return None


def _resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_bytes().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def main() -> None:
    libc = ctypes.CDLL(None)
    if sys.platform == "linux":
        # An engine that is stuck holding the GIL would never see its pipe close.
        libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    gc.set_threshold(_GC_ALLOCATIONS)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must stay out of the replies.
    requests: Queue[bytes] = Queue(maxsize=1)
    engines: list[Engine] = []
    threading.Thread(target=_receive, args=(incoming, requests, engines), daemon=True).start()
    trimmed = 0
    while True:
        method, arguments = pickle.loads(requests.get())
        outgoing.write(encode(_perform(engines, method, arguments)))
        outgoing.flush()
        if method == "configure":
            trimmed = 0  # The new grammar may be far smaller than the one that set the mark.
        is_trimmable = method in ("configure", "recognize") and hasattr(libc, "malloc_trim")
        if is_trimmable and _resident_bytes() > trimmed + _SLACK_BYTES:
            libc.malloc_trim(0)
            trimmed = _resident_bytes()


if __name__ == "__main__":
    main()

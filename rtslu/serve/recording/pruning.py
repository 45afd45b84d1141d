"""Keeps a recording within its size and age. A transcribed or labelled turn is never removed."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from rtslu.serve.recording.ledger import Ledger

AUDIO = "audio"
_CLIP = re.compile(rb"[0-9a-f]{8}-[0-9a-f-]{27}\.flac")


def undecided(clip: Path) -> Path:
    """A clip has this name while its line is being added or removed."""
    return clip.with_name(f".{clip.name}")


def settle(ledger: Ledger) -> None:
    """Each such clip stays if its line is there. So a kill leaves no line without audio, nor the reverse."""
    waiting = {path.name[1:]: path for path in (ledger.path.parent / AUDIO).glob(".*.flac")}
    for line in ledger.lines() if waiting else ():
        if (found := _CLIP.search(line)) and (path := waiting.pop(found[0].decode(), None)):
            path.rename(path.with_name(path.name[1:]))
    for path in waiting.values():
        path.unlink()


def prune(ledger: Ledger, max_bytes: float, oldest: datetime) -> int:
    """Returns the bytes that are left of turns that may be pruned."""
    folder = ledger.path.parent
    with ledger.lock:
        # Labels may also be in a file of `rtslu select` that was saved here.
        others = (Ledger(path) for path in folder.glob("*.jsonl") if path != ledger.path)
        labelled = {name for other in others for name, time, _ in _turns(other) if time is None}
        sizes, doomed = {}, set()
        for name, time, size in _turns(ledger):
            if time and name not in labelled:
                with suppress(OSError):
                    size += (folder / AUDIO / name).stat().st_size
                sizes[name] = size
                doomed |= {name} if time < oldest else set()
            else:
                labelled.add(name)
        total = sum(size for name, size in sizes.items() if name not in doomed)
        for name in (name for name in sizes if name not in doomed):
            if total <= max_bytes:
                break
            doomed.add(name)
            total -= sizes[name]
        if doomed := doomed - labelled:
            _remove(ledger, doomed)
        return total


def _remove(ledger: Ledger, names: set[str]) -> None:
    try:
        for clip in (ledger.path.parent / AUDIO / name for name in names):
            with suppress(FileNotFoundError):
                clip.rename(undecided(clip))
        ledger.rewrite(
            line
            for line in ledger.lines()
            if not ((found := _CLIP.search(line)) and found[0].decode() in names)
        )
    finally:
        settle(ledger)


def _turns(ledger: Ledger) -> Iterator[tuple[str, datetime | None, int]]:
    """Each recorded clip's name, its time, and its line's size. An edited line has no time."""
    for line in ledger.lines():
        if found := _CLIP.search(line):
            time = None
            with suppress(ValueError, KeyError, TypeError, AttributeError):
                fields = json.loads(line)
                if fields.get("text") is None and fields.get("frames") is None:
                    time = datetime.fromisoformat(fields["time"]).astimezone()
            yield found[0].decode(), time, len(line)

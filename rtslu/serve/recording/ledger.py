"""A corpus file that several processes change. Each change is whole and on disk, or has not happened."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from rtslu.corpus import MAX_LINE_CHARACTERS
from rtslu.storage import atomic_path, exists

BOM = b"\xef\xbb\xbf"


def private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


class Ledger:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = FileLock(path.with_name(f".{path.name}.lock"), mode=0o600)

    def lines(self) -> Iterator[bytes]:
        """With their endings."""
        if exists(self.path):
            with self.path.open("rb", buffering=1 << 20) as file:
                yield from file

    def append(self, line: str) -> None:
        with self.lock, open(self.path, "a+b", buffering=0, opener=private) as file:
            size = _mend_tail(file)
            try:
                pending = memoryview(f"{line}\n".encode())
                while pending:
                    pending = pending[file.write(pending) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)
                raise

    def mend(self) -> None:
        with self.lock, open(self.path, "a+b", buffering=0, opener=private) as file:
            _mend_tail(file)

    def rewrite(self, lines: Iterable[bytes]) -> None:
        with self._replacing() as file:
            file.writelines(lines)

    def replace(self, old: bytes, new: bytes) -> bool:
        """False if the line is no longer there as it was: someone else has changed it."""
        with self.lock:
            if not any(line.removeprefix(BOM).strip() == old for line in self.lines()):
                return False
            with self._replacing() as file:
                lines = self.lines()
                for line in lines:
                    is_it = line.removeprefix(BOM).strip() == old
                    file.write(line.replace(old, new) if is_it else line)
                    if is_it:
                        file.writelines(lines)
        return True

    @contextmanager
    def _replacing(self) -> Iterator[BinaryIO]:
        with self.lock:
            for left in self.path.parent.glob(f".{'[0-9a-f]' * 32}.{self.path.name}"):  # By a kill.
                left.unlink()
            with (
                atomic_path(self.path.resolve()) as draft,
                open(draft, "wb", 1 << 20, opener=private) as file,
            ):
                shutil.copymode(self.path, draft)
                if os.geteuid() == 0:  # Or the daemon could no longer write its own corpus.
                    os.chown(draft, self.path.stat().st_uid, self.path.stat().st_gid)
                yield file


def _mend_tail(file: BinaryIO) -> int:
    """Cut off a line that a power cut has torn, or end one that an editor has left open. Returns the size."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - 1, 0))
    if file.read(1) in (b"", b"\n"):
        return size
    file.seek(max(size - MAX_LINE_CHARACTERS, 0))
    tail = file.read().rpartition(b"\n")[2]
    try:
        json.loads(tail)
    except ValueError:
        if not tail.rstrip().endswith(b"}") or tail.count(b"{") > tail.count(
            b"}"
        ):  # Else it is someone's typo.
            return file.truncate(size - len(tail))
    return size + file.write(b"\n")

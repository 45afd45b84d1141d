"""Where rtslu's files are, and how it reads and writes them."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rtslu.errors import RtsluError

_PACKAGE = Path(__file__).parent
# A wheel holds these folders inside the package; a checkout has them beside it.
_SHIPPED = _PACKAGE if (_PACKAGE / "grammars").is_dir() else _PACKAGE.parent
GRAMMARS = _SHIPPED / "grammars"
MODELS = _SHIPPED / "models"


def cache_dir() -> Path:
    """The folder for whatever can be downloaded or computed again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rtslu"


def exists(path: Path) -> bool:
    """Unlike Path.exists, this raises for a folder that may not be opened."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError:
        return False
    return True


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a file to write, which takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.{path.name}")
    try:
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_output(path: Path, text: str) -> None:
    """Write a file that the user has named."""
    try:
        write_text(path, text)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "it is not a file's name"
        raise RtsluError(f"{path}: cannot be written ({cause}). Choose another place.") from None

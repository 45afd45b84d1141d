"""The files that make up a domain. What is read is remembered, so that a trained folder can keep a copy."""

import re
from dataclasses import dataclass
from pathlib import Path

from rtslu.domain.formats.values import Located
from rtslu.domain.language import Language
from rtslu.domain.languages import DEFAULT, language_code, language_of
from rtslu.errors import DomainError

MAX_BYTES = 20_000_000
_DIRECTIVE = re.compile(r"^\s*(?:#|;|//)\s*language\s*[:=]\s*(\S+)\s*$", re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True)
class Place:
    path: str
    line: int
    column: int = 1

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"

    def error(self, message: str) -> DomainError:
        return DomainError(f"{self.place}: {message}")


def place_in(start: Place, text: str, offset: int) -> Place:
    lines = text.count("\n", 0, offset)
    column = offset - text.rfind("\n", 0, offset) if lines else start.column + offset
    return Place(start.path, start.line + lines, column)


def checked_code(tag: str, at: Located) -> str:
    if not (code := language_code(tag)):
        raise at.error(f"`{tag}` is no language code. Give one such as `en` or `es`.")
    return code


class Files:
    """Names count from the main file's folder."""

    def __init__(self, main: Path, language: str | None = None, text: str | None = None) -> None:
        self.main = main
        self.texts: dict[str, str] = {} if text is None else {main.name: text}
        self._language = language

    def path(self, name: str) -> Path:
        return self.main.parent / name

    def read(self, name: str) -> str:
        path = self.path(name)
        try:
            if name not in self.texts:
                if path.stat().st_size + sum(map(len, self.texts.values())) > MAX_BYTES:
                    raise DomainError(
                        f"{path}: the domain is over the limit of {MAX_BYTES:,} bytes. Shorten its lists."
                    )
                self.texts[name] = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode()
            at = place_in(Place(str(path), 1), before, len(before))
            raise at.error("not UTF-8 text. Save the file as UTF-8.") from None
        except OSError as error:
            raise DomainError(f"{path}: cannot be read ({error.strerror}). Give a grammar file.") from None
        if "\0" in self.texts[name]:
            raise DomainError(f"{path}: not UTF-8 text: it has zero bytes, as UTF-16 does. Save it as UTF-8.")
        return self.texts[name]

    def language(self, hint: str | None = None) -> Language:
        """For formats that name none: by a comment `language: es`, else by the format's own hint."""
        if found := _DIRECTIVE.search(self.read(self.main.name)):
            at = place_in(Place(str(self.main), 1), found.string, found.start(1))
            return language_of(checked_code(found[1], at))
        return language_of(self._language or hint or DEFAULT)

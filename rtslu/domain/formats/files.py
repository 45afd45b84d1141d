"""The files that make up a domain. What is read is remembered, so that a trained folder can keep a copy."""

import re
from dataclasses import dataclass
from pathlib import Path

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
            line = error.object.count(b"\n", 0, error.start) + 1
            raise DomainError(f"{path}:{line}: not UTF-8 text. Save the file as UTF-8.") from None
        except OSError as error:
            raise DomainError(f"{path}: cannot be read ({error.strerror}). Give a grammar file.") from None
        if "\0" in self.texts[name]:
            raise DomainError(f"{path}: not UTF-8 text: it has zero bytes, as UTF-16 does. Save it as UTF-8.")
        return self.texts[name]

    def language(self, hint: str | None = None) -> Language:
        """For formats that name none: by a comment `language: es`, else by the format's own hint."""
        found = _DIRECTIVE.search(self.read(self.main.name))
        if found and not language_code(found[1]):
            place = Place(str(self.main), found.string.count("\n", 0, found.start(1)) + 1)
            raise place.error(f"`{found[1]}` is no language code. Give one such as `en` or `es`.")
        return language_of(language_code(found[1] if found else self._language or hint or "") or DEFAULT)

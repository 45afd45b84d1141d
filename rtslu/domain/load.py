"""From the name that a user gives to a compiled grammar."""

from pathlib import Path

from rtslu.domain.compile import compile_domain
from rtslu.domain.grammar import Grammar
from rtslu.domain.hassil_file import read_hassil
from rtslu.errors import DomainError
from rtslu.storage import GRAMMARS

MAX_FILE_BYTES = 20_000_000
MANIFEST = "manifest.json"  # Marks a trained folder.


def example_names() -> list[str]:
    return sorted(path.stem for path in GRAMMARS.glob("*.yaml"))


def locate(domain: str | Path) -> Path:
    """The file or trained folder that DOMAIN names. The user's own outrank the shipped examples."""
    path = Path(domain)
    if str(domain) in example_names() and not path.is_file() and not (path / MANIFEST).exists():
        return GRAMMARS / f"{domain}.yaml"
    if not path.exists():
        raise DomainError(
            f"{domain}: no such file. Give a grammar file, a trained folder or an example: "
            f"{', '.join(example_names())}."
        )
    return path


def read_domain_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise DomainError(
                f"{path}: the file is over the limit of {MAX_FILE_BYTES:,} bytes. Shorten its lists."
            )
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DomainError(f"{path}:{line}: not UTF-8 text. Save the file as UTF-8.") from None
    except OSError as error:
        raise DomainError(f"{path}: cannot be read ({error.strerror}). Give a grammar file.") from None


def grammar_from_text(text: str, source: str = "domain") -> Grammar:
    try:
        return compile_domain(read_hassil(text, source))
    except RecursionError:
        raise DomainError(f"{source}: its rules or YAML aliases nest too deeply. Flatten them.") from None


def load_grammar(domain: str | Path) -> Grammar:
    path = locate(domain)
    return grammar_from_text(read_domain_text(path), str(path))

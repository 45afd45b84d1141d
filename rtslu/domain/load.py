"""From the name that a user gives to a compiled grammar."""

import re
from pathlib import Path

from rtslu.domain.compile import compile_domain
from rtslu.domain.formats.files import Files
from rtslu.domain.formats.hassil_file import read_hassil
from rtslu.domain.formats.jsgf import read_jsgf
from rtslu.domain.formats.rhasspy import read_rhasspy
from rtslu.domain.formats.rhino import read_rhino
from rtslu.domain.formats.yaml_item import Item
from rtslu.domain.grammar import Grammar
from rtslu.domain.tree import Domain
from rtslu.errors import DomainError
from rtslu.storage import GRAMMARS, exists

MANIFEST = "manifest.json"  # Marks a trained folder.
_SENTENCES = "sentences.ini"  # Marks a Rhasspy profile.


def example_names() -> list[str]:
    return sorted(path.stem for path in GRAMMARS.glob("*.yaml"))


def locate(domain: str | Path) -> Path:
    """The file or trained folder that DOMAIN names. The user's own outrank the shipped examples."""
    path = Path(domain)
    if (path / _SENTENCES).is_file() and not (path / MANIFEST).exists():
        return path / _SENTENCES
    if str(domain) in example_names() and not path.is_file() and not (path / MANIFEST).exists():
        return GRAMMARS / f"{domain}.yaml"
    if not exists(path):
        raise DomainError(
            f"{domain}: no such file. Give a grammar file, a trained folder or an example: "
            f"{', '.join(example_names())}."
        )
    return path


def compile_files(files: Files) -> Grammar:
    try:
        return compile_domain(_read(files))
    except RecursionError:
        raise DomainError(f"{files.main}: its rules or YAML aliases nest too deeply. Flatten them.") from None


def grammar_from_text(text: str, source: str = "domain") -> Grammar:
    return compile_files(Files(Path(source), text=text))


def load_grammar(domain: str | Path) -> Grammar:
    return compile_files(Files(locate(domain)))


def _read(files: Files) -> Domain:
    text, suffix = files.read(files.main.name), files.main.suffix.lower()
    if suffix in (".gram", ".jsgf") or re.match(r"\s*#JSGF", text):
        return read_jsgf(files)
    if ".ini" in map(str.lower, files.main.suffixes):
        return read_rhasspy(files)
    root = Item.parse(text, str(files.main))
    return read_rhino(files, root) if root.is_mapping and "context" in root.mapping() else read_hassil(root)

"""Trained folders.

The manifest names the subfolder that holds the parts. Replacing that one file switches to a new model, so
a run that fails at any point leaves the old one whole.
"""

import json
import re
import shutil
import uuid
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rtslu.domain.compile import compile_domain
from rtslu.domain.formats.files import Files
from rtslu.domain.grammar import Grammar
from rtslu.domain.languages import language_of
from rtslu.domain.load import MANIFEST, compile_files, locate
from rtslu.domain.ngram import Trigram
from rtslu.domain.tree import Domain
from rtslu.errors import ModelError
from rtslu.frames import Value
from rtslu.recognize.engine import Arrays
from rtslu.select.selector import Selector
from rtslu.storage import atomic_path, write_text
from rtslu.understand.learned.models import LearnedModels
from rtslu.understand.parser import SCHEMES, Scheme

FOLDER_VERSION = 1
WORK = ".work"  # What an interrupted run has done so far.
_PARTS = re.compile(r"parts-[0-9a-f]{12}")


@dataclass(frozen=True)
class Trained:
    grammar: Grammar
    files: Files | None  # None when intents and slots came from the corpus alone.
    learned: LearnedModels
    selector: Selector
    trigram: Trigram
    scheme: Scheme
    adaptations: Mapping[str, Arrays]
    report: dict[str, Value]  # What was trained, on how much, and why.


def check_destination(folder: Path) -> None:
    """Refuse, before any training, a place that holds something else."""
    if folder.exists() and not (folder / MANIFEST).exists():
        if not folder.is_dir() or any(
            entry.name != WORK and not _PARTS.fullmatch(entry.name) for entry in folder.iterdir()
        ):
            raise ModelError(
                f"{folder}: exists, and is not a trained folder. Give --out a new or empty folder."
            )
    elif folder.exists():
        _read_manifest(folder)


def write_folder(folder: Path, trained: Trained) -> None:
    parts = folder / f"parts-{uuid.uuid4().hex[:12]}"
    try:
        (parts / "learned").mkdir(parents=True)
        for name, text in trained.files.texts.items() if trained.files else ():
            write_text(parts / "domain" / name, text)
        for model, arrays in trained.adaptations.items():
            with atomic_path(parts / "acoustic" / f"{model}.npz") as draft:
                np.savez_compressed(draft, allow_pickle=False, **arrays)
        write_text(parts / "trigram.arpa", trained.trigram.to_arpa())
        write_text(parts / "selector.json", trained.selector.to_json())
        trained.learned.save(parts / "learned")
        manifest = {
            "version": FOLDER_VERSION,
            "parts": parts.name,
            "domain": trained.files and trained.files.main.name,
            "language": trained.grammar.language.code,
            "scheme": trained.scheme,
            "report": trained.report,
        }
        write_text(folder / MANIFEST, json.dumps(manifest, indent=1) + "\n")
    except OSError as error:
        shutil.rmtree(parts, ignore_errors=True)
        raise ModelError(
            f"{folder}: cannot be written ({error.strerror}). Any earlier model is unchanged. "
            "Choose another --out."
        ) from None
    for entry in folder.iterdir():
        if entry != parts and _PARTS.fullmatch(entry.name):
            shutil.rmtree(entry, ignore_errors=True)


def files_of(domain: str | Path) -> Files | None:
    """The files of a grammar, or a trained folder's copy of them."""
    path = locate(domain)
    if not path.is_dir():
        return Files(path)
    with _reading(path) as (manifest, parts):
        return (
            Files(parts / "domain" / manifest["domain"], manifest["language"]) if manifest["domain"] else None
        )


def grammar_of(domain: str | Path) -> Grammar:
    if files := files_of(domain):
        return compile_files(files)
    with _reading(locate(domain)) as (manifest, _):
        return compile_domain(Domain(str(domain), language_of(manifest["language"])))


def read_folder(folder: Path, grammar: Grammar) -> Trained:
    with _reading(folder) as (manifest, parts):
        return Trained(
            grammar,
            None,
            LearnedModels.load(parts / "learned"),
            Selector.from_json((parts / "selector.json").read_text(encoding="utf-8")),
            Trigram.from_arpa((parts / "trigram.arpa").read_text(encoding="utf-8")),
            SCHEMES[SCHEMES.index(manifest["scheme"])],
            {path.stem: dict(np.load(path)) for path in sorted(parts.glob("acoustic/*.npz"))},
            manifest["report"],
        )


@contextmanager
def _reading(folder: Path) -> Iterator[tuple[dict[str, Value], Path]]:
    manifest = _read_manifest(folder)
    try:
        yield manifest, folder / manifest["parts"]
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise ModelError(
            f"{folder}: the trained folder is damaged ({error}). Copy or train it again."
        ) from None


def _read_manifest(folder: Path) -> dict[str, Value]:
    try:
        manifest = dict(json.loads((folder / MANIFEST).read_text(encoding="utf-8")))
        version = manifest["version"]
    except OSError, ValueError, KeyError, TypeError:
        raise ModelError(
            f"{folder}: not a trained folder: {MANIFEST} is missing or damaged. "
            "Give a grammar file, or a folder that `rtslu train` wrote."
        ) from None
    if version != FOLDER_VERSION:
        raise ModelError(
            f"{folder}: has format {version}, but this rtslu reads {FOLDER_VERSION}. Upgrade rtslu."
        )
    return manifest

"""Trained folders.

The manifest names the subfolder that holds the parts. Replacing that one file switches to a new model, so
a run that fails at any point leaves the old one whole.
"""

import json
import re
import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path

from rtslu.domain.compile import compile_domain
from rtslu.domain.grammar import Grammar
from rtslu.domain.load import MANIFEST, grammar_from_text, read_domain_text
from rtslu.domain.ngram import Trigram
from rtslu.domain.tree import Domain
from rtslu.errors import ModelError
from rtslu.frames import Value
from rtslu.select.selector import Selector
from rtslu.storage import write_text
from rtslu.understand.learned.models import LearnedModels
from rtslu.understand.parser import SCHEMES, Scheme

FOLDER_VERSION = 1
_PARTS = re.compile(r"parts-[0-9a-f]{12}")


@dataclass(frozen=True)
class Trained:
    grammar: Grammar
    domain_text: str | None  # None when intents and slots came from the corpus alone.
    learned: LearnedModels
    selector: Selector
    trigram: Trigram
    scheme: Scheme
    report: dict[str, Value]  # What was trained, on how much, and why.


def check_destination(folder: Path) -> None:
    """Refuse, before any training, a place that holds something else."""
    if folder.exists() and not (folder / MANIFEST).exists():
        if not folder.is_dir() or any(not _PARTS.fullmatch(entry.name) for entry in folder.iterdir()):
            raise ModelError(
                f"{folder}: exists, and is not a trained folder. Give --out a new or empty folder."
            )
    elif folder.exists():
        _read_manifest(folder)


def write_folder(folder: Path, trained: Trained) -> None:
    parts = folder / f"parts-{uuid.uuid4().hex[:12]}"
    try:
        (parts / "learned").mkdir(parents=True)
        if trained.domain_text is not None:
            write_text(parts / "domain.yaml", trained.domain_text)
        write_text(parts / "trigram.arpa", trained.trigram.to_arpa())
        write_text(parts / "selector.json", trained.selector.to_json())
        trained.learned.save(parts / "learned")
        manifest = {
            "version": FOLDER_VERSION,
            "parts": parts.name,
            "has_domain": trained.domain_text is not None,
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


def read_folder(folder: Path) -> Trained:
    manifest = _read_manifest(folder)
    try:
        parts = folder / manifest["parts"]
        source = parts / "domain.yaml"
        text = read_domain_text(source) if manifest["has_domain"] else None
        return Trained(
            compile_domain(Domain(str(folder))) if text is None else grammar_from_text(text, str(source)),
            text,
            LearnedModels.load(parts / "learned"),
            Selector.from_json((parts / "selector.json").read_text(encoding="utf-8")),
            Trigram.from_arpa((parts / "trigram.arpa").read_text(encoding="utf-8")),
            SCHEMES[SCHEMES.index(manifest["scheme"])],
            manifest["report"],
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(
            f"{folder}: the trained folder is damaged ({error}). Copy or train it again."
        ) from None


def _read_manifest(folder: Path) -> dict[str, Value]:
    try:
        manifest = dict(json.loads((folder / MANIFEST).read_text(encoding="utf-8")))
        version = manifest["version"]
    except (OSError, ValueError, KeyError, TypeError):
        raise ModelError(
            f"{folder}: not a trained folder: {MANIFEST} is missing or damaged. "
            "Give a grammar file, or a folder that `rtslu train` wrote."
        ) from None
    if version != FOLDER_VERSION:
        raise ModelError(
            f"{folder}: has format {version}, but this rtslu reads {FOLDER_VERSION}. Upgrade rtslu."
        )
    return manifest

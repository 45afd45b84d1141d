"""`rtslu init`: start a new domain."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rtslu.cli.terminal import tell
from rtslu.domain.load import example_names
from rtslu.errors import RtsluError
from rtslu.storage import GRAMMARS, write_output


def init(
    path: Annotated[Path, Parameter(help="The file to write, or a folder for domain.yaml.")] = Path(
        "domain.yaml"
    ),
    /,
    *,
    example: Annotated[str, Parameter(metavar="NAME", help="The shipped example to start from.")] = "starter",
) -> None:
    """Start a new domain, with a small test corpus beside it."""
    if example not in example_names():
        raise RtsluError(f"there is no example `{example}`. Choose from {', '.join(example_names())}.")
    domain = path if path.suffix in (".yaml", ".yml") else path / "domain.yaml"
    corpus = domain.with_suffix(".test.jsonl")
    copies = {domain: f"{example}.yaml", corpus: f"{example}.test.jsonl"}
    for target in copies:
        if target.exists():
            raise RtsluError(f"{target}: exists already, and was left as it is. Give another name.")
    for target, name in copies.items():
        write_output(target, (GRAMMARS / name).read_text(encoding="utf-8"))
    tell(
        f"Wrote {domain} and {corpus}. Edit them, then:\n"
        f"  rtslu check {domain}\n  rtslu eval {domain} {corpus}\n  rtslu listen {domain}"
    )

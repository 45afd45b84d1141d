"""`rtslu parse`: text to results."""

import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

from cyclopts import Parameter

from rtslu.cli.options import ContextOption, DomainArgument, ExplainOption, MinConfidenceOption
from rtslu.cli.output import print_result
from rtslu.corpus import MAX_LINE_CHARACTERS, Utterance, parse_line
from rtslu.errors import CorpusError
from rtslu.frames import Result, Situation
from rtslu.select.interpreter import load_interpreter


def parse(
    domain: DomainArgument,
    text: Annotated[
        str | None, Parameter(help="The sentence. By default, each line of standard input.")
    ] = None,
    /,
    *,
    context: ContextOption = None,
    min_confidence: MinConfidenceOption = None,
    explain: ExplainOption = False,
) -> int:
    """Understand text, with no acoustic model.

    A line of standard input is plain text or a corpus line, and gives one result.
    """
    interpreter = load_interpreter(domain)
    code = 0
    for item in _standard_input() if text is None else [Utterance(text=text, place="text")]:
        if isinstance(item, Result):
            print_result(item)
            code = 2
            continue
        began = time.monotonic()
        situation = Situation({**(context or {}), **item.context})
        result = interpreter.decide(item.recognitions(), situation, min_confidence, explain)
        print_result(replace(result, source=item.place, latency_ms=round(1000 * (time.monotonic() - began))))
    return code


def _standard_input() -> Iterator[Utterance | Result]:
    for number, line in enumerate(iter(lambda: sys.stdin.buffer.readline(MAX_LINE_CHARACTERS + 1), b""), 1):
        place = f"stdin:{number}"
        try:
            yield _read_line(line, place)
        except CorpusError as error:
            yield Result(status="error", message=str(error), source=place)


def _read_line(raw: bytes, place: str) -> Utterance:
    if len(raw) > MAX_LINE_CHARACTERS:
        while raw and not raw.endswith(b"\n"):
            raw = sys.stdin.buffer.readline(MAX_LINE_CHARACTERS)
        raise CorpusError(f"{place}: the line is over {MAX_LINE_CHARACTERS:,} bytes. Put one turn on each.")
    try:
        line = raw.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise CorpusError(f"{place}: not UTF-8 text. Convert the input to UTF-8.") from None
    if not line.startswith("{"):
        return Utterance(text=line, place=place)
    utterance = parse_line(line, place)
    if utterance.text is None and not utterance.nbest:
        raise CorpusError(f"{place}: the line has no `text` or `nbest`. For audio, use `rtslu understand`.")
    return utterance

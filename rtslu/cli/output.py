"""Results on standard output: JSON Lines for programs, text for people."""

import json
import sys
from collections.abc import Iterable, Iterator

from rtslu.cli.terminal import printable
from rtslu.errors import RtsluError
from rtslu.frames import Frame, Result, Value


def print_result(result: Result) -> None:
    print_line(format_result(result))


def print_line(line: str) -> None:
    try:
        print(printable(line), flush=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise RtsluError(f"cannot write to standard output: {error.strerror}") from error


def format_result(result: Result) -> str:
    return printable("\n".join(_describe(result))) if sys.stdout.isatty() else json.dumps(result.to_json())


def _describe(result: Result) -> Iterator[str]:
    if result.status == "error":
        yield f"error: {result.message}"
        return
    verdict = f"rejected: {result.reason}" if result.status == "rejected" else "understood"
    facts = [
        verdict,
        f"confidence {result.confidence:.2f}" if result.frames or result.alternatives else "",
        f"{result.latency_ms} ms" if result.latency_ms else "",
        f"late: {' '.join(result.late)}" if result.late else "",
        result.source,
    ]
    yield f"{_show(result.text)} ({', '.join(filter(None, facts))})"
    for frame in result.frames:
        yield f"  {describe_frames([frame])}"
    for alternative in result.alternatives:
        yield f"  perhaps {describe_frames(alternative.frames)} ({alternative.confidence:.2f})"
    if result.explanation:
        yield from _outline(result.explanation, "  ")


def describe_frames(frames: Iterable[Frame]) -> str:
    return "; ".join(
        " ".join([frame.intent, *(f"{slot}={_show(value)}" for slot, value in frame.slots.items())])
        for frame in frames
    )


def _show(value: Value) -> str:
    return json.dumps(value, ensure_ascii=False)


def _outline(explanation: dict[str, Value], indent: str) -> Iterator[str]:
    import yaml

    plain = json.loads(json.dumps(explanation), parse_float=lambda digits: round(float(digits), 3))
    text = yaml.safe_dump(plain, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100)
    return (indent + line for line in text.splitlines())

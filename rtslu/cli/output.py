"""Results on standard output: JSON Lines for programs, text for people."""

import json
import sys
from collections.abc import Iterator

from rtslu.cli.terminal import printable
from rtslu.errors import RtsluError
from rtslu.frames import Frame, Result, Value, describe_frames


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
    yield f"{json.dumps(result.text, ensure_ascii=False)} ({', '.join(filter(None, facts))})"
    for frame in result.frames:
        yield f"  {frame.intent}"
        width = max(map(len, frame.slots), default=0)
        for slot, value in frame.slots.items():
            yield f"    {slot:{width}}  {json.dumps(value, ensure_ascii=False)}"
    for alternative in result.alternatives:
        yield f"  perhaps {describe_frames(alternative.frames)} ({alternative.confidence:.2f})"
    if result.explanation:
        yield from _explain(result.explanation)


def _explain(explanation: dict[str, Value]) -> Iterator[str]:
    yield f"  {explanation['why']}"
    for one in explanation["candidates"]:
        frames = describe_frames(Frame(**frame) for frame in one["frames"])
        answer = f"{frames}  <- {one['text']}" if frames else "no command"
        yield f"    {one['probability']:.2f}  {one['module']:26} {answer}"

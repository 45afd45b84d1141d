"""The `rtslu` command: finds the subcommand, and turns errors into messages and exit codes."""

import gc
import logging
import os
import signal
import sys
from pathlib import Path

from cyclopts import App, CycloptsError, Parameter

from rtslu.cli.terminal import LogFormatter, tell
from rtslu.errors import RtsluError

BAD_INPUT = 2
_GC_ALLOCATIONS = 20_000  # At the default of 700, collections take much of the start-up and of training.

# Each is the function NAME in rtslu.cli.NAME, imported only when it runs. It returns None or an exit code.
COMMANDS = {
    "listen": "Listen to a microphone and publish frames on MQTT.",
    "understand": "Understand audio files, one turn each.",
    "parse": "Understand text, with no acoustic model.",
    "train": "Train on a corpus.",
    "eval": "Score a domain against a corpus's labels.",
    "select": "Pick the recorded turns most worth transcribing.",
    "console": "Try a domain, label a corpus and train, in a browser.",
    "worker": "Run the neural model for many sites.",
    "wyoming": "Serve Home Assistant.",
    "init": "Start a new domain.",
    "check": "Validate a domain and show sample sentences.",
    "devices": "List the microphones, with a level meter.",
}


def installed_version() -> str:
    from importlib.metadata import version

    return version("rtslu")


def build_app() -> App:
    app = App(
        name="rtslu",
        help="Offline, real-time spoken dialogue front end: microphone in, semantic frames out on MQTT.",
        version=installed_version,
        help_format="plaintext",  # The Markdown renderer alone takes longer to import than all the rest.
        version_format="plaintext",
        default_parameter=Parameter(negative=()),
        result_action="return_int_as_exit_code_else_zero",
        print_error=False,
        exit_on_error=False,
    )
    for place, (name, summary) in enumerate(COMMANDS.items()):
        app.command(f"rtslu.cli.{name}:{name}", name=name, help=summary, sort_key=place)
    return app


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(LogFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("rtslu").setLevel(logging.INFO)
    logging.raiseExceptions = False  # An unwritable log is no reason to stop.


def run(arguments: list[str]) -> int:
    try:
        return int(build_app()(arguments))
    except CycloptsError as error:
        command = " ".join(["rtslu", *(error.command_chain or ())])
        tell(f"rtslu: {error}\nSee `{command} --help`.")
    except RtsluError as error:
        tell(f"rtslu: {error}")
    except PermissionError as error:
        if error.filename is None:
            raise
        path = Path(error.filename)
        closed = next((one for one in reversed(path.parents) if not os.access(one, os.X_OK)), path)
        tell(f"rtslu: {closed}: {error.strerror}. Give this user access to it, or use another place.")
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return BAD_INPUT


def drop_unwritable_output() -> None:
    """Python flushes both streams as it exits, and would complain of a closed pipe or a full disk."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def main() -> None:
    for name in (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
    ):  # Our matrices are small: more threads only spin.
        os.environ.setdefault(name, "1")
    gc.set_threshold(_GC_ALLOCATIONS)
    start_logging()
    code = run(sys.argv[1:])
    drop_unwritable_output()
    sys.exit(code)

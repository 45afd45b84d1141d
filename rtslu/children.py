"""Work in a fresh interpreter. Unlike multiprocessing, that never imports the user's script a second time."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from rtslu.errors import RtsluError


def child_command(module: str) -> list[str]:
    return [sys.executable, "-P", "-m", module]


def child_options() -> dict[str, Any]:
    return {
        "env": {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
        },
        # Ctrl-C is for the parent alone. In a session of its own, its niceness would count for nothing.
        "process_group": 0,
    }


def in_child[Given, Made](function: Callable[[Given], Made], argument: Given) -> Made:
    """The libraries that `function` imports, and their memory, go when it returns."""
    request = pickle.dumps((function, argument), pickle.HIGHEST_PROTOCOL)
    done = subprocess.run(child_command(__name__), input=request, capture_output=True, **child_options())
    if done.returncode:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        cause = last_words or f"exit code {done.returncode}"
        raise RtsluError(f"a helper process died ({cause}). Check the free memory, and try again.")
    made: Made = pickle.loads(done.stdout)
    return made


def _main() -> None:
    function, argument = pickle.load(sys.stdin.buffer)
    pickle.dump(function(argument), sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)


if __name__ == "__main__":
    _main()

"""What `--input` names."""

import re
from pathlib import Path

from rtslu.audio.files import FileSource
from rtslu.audio.microphone import Microphone
from rtslu.audio.sources import AudioSource
from rtslu.audio.stdin import StdinSource
from rtslu.errors import AudioError

# A path, or a name with a file's ending. "USB 2.0", "Mic/Line In" and "hw:1,0" are devices.
_LIKE_A_FILE = re.compile(r"^[./~]|^[^\s:]*/\S*$|\.[A-Za-z][A-Za-z0-9]{1,3}$")


def open_source(spec: str | None) -> AudioSource:
    """`-` is standard input; then a file; then a microphone, which need not be connected yet."""
    if not spec:
        return Microphone()
    if spec == "-":
        return StdinSource()
    # A folder that happens to be called "pulse" must not hide the device.
    exists = Path(spec).exists()
    if exists and not Path(spec).is_dir():
        return FileSource(spec)
    if _LIKE_A_FILE.search(spec):
        problem = "this is a folder" if exists else "no such file"
        raise AudioError(
            f"{spec}: {problem}. --input takes an audio file, - for standard input, "
            "or a microphone from `rtslu devices`."
        )
    return Microphone(spec)

"""A private Mosquitto broker."""

import getpass
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

from scripts.rig.waiting import wait_until

HOST = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((HOST, 0)) as server:
        return server.getsockname()[1]


class Mosquitto:
    """Keeps its port from one `start` to the next."""

    host = HOST

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.port = free_port()
        self.url = f"mqtt://{HOST}:{self.port}"
        self.log = folder / "mosquitto.log"
        self._config = "allow_anonymous true"
        self._process: subprocess.Popen[bytes] | None = None

    def start(self, config: str | None = None) -> None:
        """Start or restart. `config` replaces the lines after `listener`: `allow_anonymous true` at first."""
        self.stop()
        self._config = self._config if config is None else config
        file = self.folder / "mosquitto.conf"
        # Without `user`, a broker started by root could not read the files in a private folder.
        general = f"user {getpass.getuser()}\nset_tcp_nodelay true\nlistener {self.port} {HOST}"
        file.write_text(f"{general}\n{self._config}\n")
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin") or "mosquitto"
        with self.log.open("ab") as log:
            self._process = subprocess.Popen([program, "-c", file], stdout=log, stderr=log)
        wait_until(self._listening, "Mosquitto")

    def stop(self) -> None:
        """Kill it, as a crash would."""
        if self._process:
            self._process.kill()
            self._process.wait()

    def freeze(self) -> None:
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._process.send_signal(signal.SIGCONT)

    def _listening(self) -> bool:
        if self._process.poll() is not None:
            raise RuntimeError(f"Mosquitto did not start:\n{self.log.read_text()}")
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0

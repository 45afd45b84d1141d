"""A virtual microphone: a private PulseAudio whose loudspeaker is looped into its input."""

import os
import signal
import subprocess
from pathlib import Path

from scripts.rig.waiting import wait_until

SINK = "room"
PLAY = ("paplay", "--latency-msec=200")
HISS_VOLUME = 5_000  # About -70 dB: a real microphone never gives exact zeros.
# ALSA sees this device alone, so the machine's own are never opened. PortAudio aborts without a default.
ALSA_CONFIG = "pcm.pulse { type pulse }\npcm.default { type pulse }\nctl.pulse { type pulse }\n"


class VirtualMicrophone:
    """Processes that are given `env` have one microphone, named both `pulse` and `default`."""

    device = "pulse"

    def __init__(self, folder: Path) -> None:
        """`folder` must have a short path, since it holds a Unix socket."""
        self._folder = folder
        self._socket = folder / "socket"
        self._processes: list[subprocess.Popen[bytes]] = []
        (folder / "alsa.conf").write_text(ALSA_CONFIG)
        (folder / "client.conf").write_text("autospawn = no\n")
        self.env = {
            "PULSE_SERVER": f"unix:{self._socket}",
            "PULSE_COOKIE": str(folder / "cookie"),
            "PULSE_CLIENTCONFIG": str(folder / "client.conf"),
            "ALSA_CONFIG_PATH": str(folder / "alsa.conf"),
        }

    def plug_in(self) -> None:
        self._socket.unlink(missing_ok=True)
        protocol = f"module-native-protocol-unix socket={self._socket} auth-anonymous=1 auth-cookie-enabled=0"
        options = ["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"]
        self._start(
            "pulseaudio", *options, "-L", f"module-null-sink sink_name={SINK} rate=48000", "-L", protocol
        )
        wait_until(self._socket.exists, "PulseAudio")
        self._start(
            "pacat", "--latency-msec=100", f"--volume={HISS_VOLUME}", f"--device={SINK}", "/dev/urandom"
        )
        wait_until(lambda: self.pactl("list", "short", "sink-inputs"), "the hiss")

    def remove(self) -> None:
        while self._processes:
            process = self._processes.pop()
            process.kill()
            process.wait()

    def freeze(self) -> None:
        self._processes[0].send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._processes[0].send_signal(signal.SIGCONT)

    def mute(self, muted: bool = True) -> None:
        """A muted microphone delivers zeros."""
        self.pactl("set-source-mute", f"{SINK}.monitor", str(int(muted)))

    def play(self, path: Path) -> None:
        """Speak a file into the microphone. This takes as long as the file."""
        subprocess.run([*PLAY, f"--device={SINK}", path], env=os.environ | self.env, check=True)

    def prompt(self, path: Path) -> subprocess.Popen[bytes]:
        """Start a file on the default loudspeaker, as a dialogue manager would."""
        return subprocess.Popen([*PLAY, path], env=os.environ | self.env)

    def cancel_echo(self) -> None:
        """Make the defaults those of the sound server's echo canceller, as docs/deployment.md does."""
        # The module refuses a sink's own monitor, so the sound crosses to a second sink, as through the air.
        self.pactl("load-module", "module-null-sink", "sink_name=air", "rate=48000")
        loop = f"source={SINK}.monitor", "sink=air", "latency_msec=40", "adjust_time=0"
        self.pactl("load-module", "module-loopback", *loop, "source_dont_move=1", "sink_dont_move=1")
        masters = "source_master=air.monitor", f"sink_master={SINK}"
        method = "aec_method=webrtc", "aec_args='analog_gain_control=0 digital_gain_control=0'"
        self.pactl(
            "load-module", "module-echo-cancel", *masters, *method, "source_name=clean", "sink_name=prompts"
        )
        self.pactl("set-default-source", "clean")
        self.pactl("set-default-sink", "prompts")

    def pactl(self, *arguments: str) -> str:
        return subprocess.check_output(["pactl", *arguments], env=os.environ | self.env, text=True)

    def _start(self, *command: str) -> None:
        private = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"), str(self._folder))
        with (self._folder / "log").open("ab") as log:
            env = os.environ | self.env | private
            self._processes.append(subprocess.Popen(command, env=env, stdout=log, stderr=log))

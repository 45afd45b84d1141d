import os
import pty
import subprocess
import time
from contextlib import suppress

from scripts.rig.mosquitto import free_port
from scripts.rig.site import RTSLU
from scripts.speech.voices import to_pcm


def test_a_terminal_shows_the_level_the_words_so_far_and_the_frames(say):
    screen, terminal = pty.openpty()
    command = [
        RTSLU,
        "listen",
        "coffee",
        "--input",
        "-",
        "--engine",
        "light",
        "--broker-port",
        str(free_port()),
    ]
    pcm, shown = to_pcm(say("can I get a large latte with soy milk")), b""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=terminal, bufsize=0) as process:
        os.close(terminal)
        while b"listening" not in shown:
            shown += os.read(screen, 4096)
        for at in range(0, len(pcm), 3200):
            process.stdin.write(pcm[at : at + 3200])
            time.sleep(0.1)
        process.stdin.close()
        with suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
    for wanted in ("██", " dB  can i get", "  orderDrink\r\n", '    drink  "latte"'):
        assert wanted in shown.decode()

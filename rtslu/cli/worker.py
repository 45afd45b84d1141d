"""`rtslu worker`."""

import os
import signal
import threading
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from rtslu.cli.options import ModelDirOption
from rtslu.domain.tree import is_topic_safe
from rtslu.errors import RtsluError
from rtslu.recognize.neural.models import open_model
from rtslu.serve.remote.worker import Worker
from rtslu.serve.settings import BrokerFlags, read_settings


def worker(
    *,
    group: Annotated[
        str, Parameter(metavar="NAME", help="Workers of one group share the requests.")
    ] = "rtslu",
    threads: Annotated[
        int | None,
        Parameter(
            metavar="N",
            validator=validators.Number(gte=1, lte=64),
            help="For each pass. By default the cores, up to 4.",
        ),
    ] = None,
    model_dir: ModelDirOption = None,
    config: Annotated[
        Path | None, Parameter(metavar="FILE", help="A TOML file of the settings for the broker.")
    ] = None,
    flags: Annotated[BrokerFlags | None, Parameter(name="*")] = None,
) -> None:
    """Run the neural model for every site that listens with --remote.

    The broker must speak MQTT 5.
    """
    settings = read_settings(flags.model_dump(exclude_unset=True) if flags else {}, os.environ, config)
    if not (broker := settings.broker()):
        raise RtsluError("no broker was given. Name the sites' broker with --mqtt mqtt://HOST:PORT.")
    if not is_topic_safe(group):
        raise RtsluError("--group: a group's name is one level of a topic, without /, + or #.")
    model, leaving = open_model(model_dir or settings.model_dir, threads), threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: leaving.set())
    Worker(model, broker, group).run(leaving)

"""Workers behind Mosquitto on loopback: the hop, throughput, a kiosk's memory, and 20 sites under faults."""

import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import cycle
from pathlib import Path

from rtslu.audio.sources import SAMPLE_RATE, Samples
from rtslu.frames import meaning_of
from rtslu.pipeline.batch import understand_files
from rtslu.pipeline.clips import cut_turn
from rtslu.pipeline.closing import UNFINISHED_MS
from rtslu.pipeline.options import Options
from rtslu.recognize.engine import Unanswered
from rtslu.recognize.neural.models import open_model
from rtslu.serve.address import Broker
from rtslu.serve.remote.model import RemoteModel
from rtslu.serve.settings import Settings
from scripts.benchmark.common import arguments, clips, is_exact, percentiles
from scripts.benchmark.latency import staged
from scripts.rig.mosquitto import Mosquitto
from scripts.rig.site import RTSLU, Client, Site
from scripts.rig.waiting import wait_until
from scripts.speech.voices import silence

SITES, ROUNDS, OVERLOAD = 20, 4, 3


@contextmanager
def process(*arguments: object, command: str = "listen") -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder), *arguments, command=(RTSLU, command))
        try:
            if command == "worker":
                wait_until(lambda: "serving" in site.log, "the worker", 120)
            yield site
        finally:
            site.kill()


def remote(broker: Mosquitto, site: str, wait_ms: int = 1000) -> RemoteModel:
    return RemoteModel(lambda: Broker(broker.host, broker.port), site, wait_ms)


def hop(broker: Mosquitto, turns: list[Samples]) -> float:
    """Returns the turns a second of one worker with one thread."""
    models, times = (open_model(None, threads=1), remote(broker, "bench", 8000)), ([], [])
    for audio in turns:
        for model, own in zip(models, times, strict=True):
            began = time.perf_counter()
            model.listen(audio)
            own.append(1000 * (time.perf_counter() - began))
    print(f"the hop adds {percentiles([far - near for near, far in zip(*times, strict=True)], 50, 95)} ms")
    rate, seconds = 1000 * len(turns) / sum(times[1]), sum(map(len, turns)) / len(turns) / SAMPLE_RATE
    print(f"one core serves {rate:.1f} passes a second, of {seconds:.1f} s each", flush=True)
    return rate


@contextmanager
def overloading(broker: Mosquitto, turns: list[Samples], per_second: float) -> Iterator[Counter]:
    """Requests from 60 further sites, which only ask."""
    outcomes, over = Counter(), threading.Event()

    def ask(number: int) -> None:
        model = remote(broker, f"load{number}")
        due = time.monotonic() + number / per_second
        for audio in cycle(turns[number:]):
            if over.wait(max(due - time.monotonic(), 0)):
                return
            due += 60 / per_second
            outcomes["asked"] += 1
            with suppress(Unanswered):
                model.listen(audio)
                outcomes["served"] += 1

    with ThreadPoolExecutor(60) as pool:
        asking = pool.map(ask, range(60))
        try:
            yield outcomes
        finally:
            over.set()
        list(asking)


def faults(
    broker: Mosquitto, domain: Path, orders: list, turns: list[Samples], rate: float, victim: Site
) -> None:
    with ExitStack() as stack:
        sites, clients = [], [Client(broker.port, f"site{at}") for at in range(SITES)]
        for at, client in enumerate(clients):
            sites.append(
                stack.enter_context(
                    process(domain, "--input", "-", "--remote", "--mqtt", broker.url, "--site", f"site{at}")
                )
            )
            client.wait_status(state="listening", timeout=120)
        for number, fault in enumerate(
            ("no fault", "a worker killed", "the broker restarted", "three times the capacity")
        ):
            with overloading(broker, turns, OVERLOAD * rate) if number == 3 else ExitStack() as load:
                for at, site in enumerate(sites):
                    site.feed(orders[number * SITES + at][1])
                    site.feed(silence(UNFINISHED_MS / 1000))  # Or a misheard last "and" holds the turn open.
                    if at == SITES // 2 and number in (1, 2):
                        victim.kill() if number == 1 else broker.start()
                    time.sleep(0.5)
                wait_until(
                    lambda count=number: all(len(site.printed) > count for site in sites), "the results", 120
                )
            results = [site.printed[number] for site in sites]
            right = sum(is_exact(one, orders[number * SITES + at][0]) for at, one in enumerate(results))
            alone = sum(bool(one["late"]) for one in results)
            print(
                f"{fault}: {right} of {SITES} right, {alone} by the light engine",
                load if number == 3 else "",
                flush=True,
            )
        time.sleep(1)
        printed = [[(one["id"], one["site"]) for one in site.printed] for site in sites]
        received = [[(one["id"], one["site"]) for one in client.messages["result"]] for client in clients]
        print(
            f"{SITES * ROUNDS} turns: {sum(map(len, printed))} results, {sum(map(len, received))} received;",
            end=" ",
        )
        exact = sum(own == seen for own, seen in zip(printed, received, strict=True))
        print(f"{exact} sites' subscribers got exactly their own")
        print(f"a kiosk's memory: at most {max(site.memory_mb() for site in sites):.0f} MB")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="*", default=["same", "faults"])
    args = parser.parse_args()
    domain, orders = (
        args.data / "barista" / "domain.yaml",
        clips(args.data / "barista" / f"{args.split}.jsonl"),
    )
    turns = [cut_turn(audio).audio for _, audio in orders[:80]]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        (broker := Mosquitto(Path(folder))).start()
        stack.callback(broker.stop)
        worker = partial(process, "--mqtt", broker.url, "--threads", 1, command="worker")
        victim = stack.enter_context(worker())
        rate = hop(broker, turns)
        if "same" in args.parts:
            sides = Options(), Settings(remote=True, mqtt=broker.url).options()
            near, far = (
                [
                    meaning_of(one.frames)
                    for one in understand_files(domain, (audio for _, audio in orders), side)
                ]
                for side in sides
            )
            same = sum(one == other for one, other in zip(near, far, strict=True))
            print(f"{same} of {len(near)} give the same frames", flush=True)
        if "faults" in args.parts:
            stack.enter_context(worker())
            faults(broker, domain, staged(args.data, orders[: SITES * ROUNDS], 24), turns, rate, victim)


if __name__ == "__main__":
    main()

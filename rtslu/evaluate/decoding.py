"""A corpus's audio through the engines, by joblib: on this machine's cores, or on a Dask cluster."""

import hashlib
import pickle
import warnings
import zipfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from rtslu.audio.files import read_audio
from rtslu.audio.variations import Variation
from rtslu.corpus import Utterance
from rtslu.domain.tree import Domain
from rtslu.errors import AudioError, CorpusError, RtsluError
from rtslu.evaluate.hearing import Heard, Order, Sound, hear
from rtslu.pipeline.clips import MAX_CLIP_SECONDS
from rtslu.pipeline.lineup import engine_names, engine_spec
from rtslu.pipeline.options import Options
from rtslu.recognize.engine import Setup
from rtslu.recognize.neural.acoustic import Frames, ModelCard, from_pcm, to_pcm
from rtslu.recognize.neural.models import prepare_model
from rtslu.storage import atomic_path

_CHUNK = 5  # Recordings in a job.
_MAX_LOCAL_WORKERS = 4  # Each holds a copy of the acoustic model.
_CONNECT_SECONDS = 20


class Decoder:
    """With a `work` folder each recording is cut, and goes through the neural model, only once.

    A `cluster` is connected to at the first job, and until `close`.
    """

    def __init__(
        self, options: Options | None = None, cluster: str | None = None, work: Path | None = None
    ) -> None:
        self.options, self._cluster, self._work = options or Options(), cluster, work
        self._client: Any = None

    def close(self) -> None:
        if self._client:
            self._client.close()
        self._client = None

    @cached_property
    def card(self) -> ModelCard:
        return prepare_model(self.options.model_dir)[1]

    def engines(self, domain: Domain) -> tuple[str, ...]:
        return engine_names(domain, self.options)

    def map[T](self, job: Callable[..., T], calls: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """In order. Only a few calls are taken ahead of their results, so memory stays flat."""
        import joblib

        calls = iter(calls)
        first = list(islice(calls, 2))
        local = min(joblib.cpu_count(), _MAX_LOCAL_WORKERS) if len(first) > 1 else 1
        if self._cluster and not self._client:
            self._client = _connect(self._cluster)
        with _backend(self._client):
            parallel = joblib.Parallel(
                -1 if self._cluster else local, return_as="generator", batch_size=1, max_nbytes=None
            )
            yield from parallel(
                joblib.delayed(_run)((job, *call)) for some in (first, calls) for call in some
            )

    def hear(
        self,
        setup: Setup | None,
        utterances: Iterable[Utterance],
        engines: tuple[str, ...],
        weighs: bool = False,
        on_error: Callable[[CorpusError], None] | None = None,
        variation: Variation | None = None,
    ) -> Iterator[tuple[Utterance, Heard]]:
        """With `on_error`, a recording that cannot be read is left out."""
        for name in engines:
            engine_spec(name, self.options)  # One download, not one for each worker.
        order = Order(pickle.dumps(setup) if setup else b"", engines, self.options, weighs, variation)
        sent: deque[tuple[Utterance, int]] = deque()
        errors: list[CorpusError] = []

        def readable() -> Iterator[tuple[Sound, Any]]:
            for one in utterances:
                try:
                    sound = self.sound(one)
                except AudioError as error:
                    (on_error or errors.append)(CorpusError(f"{one.place}: {error}"))
                    if errors:
                        return
                else:
                    sent.append((one, sound.is_cut + len(sound.passes)))
                    yield sound, one.context

        sounds = readable()
        for results in self.map(
            hear, ((order, chunk) for chunk in iter(lambda: list(islice(sounds, _CHUNK)), []))
        ):
            for heard, sound in results:
                one, known = sent.popleft()
                if self._work and sound.is_cut + len(sound.passes) > known:
                    self._keep(one, sound)
                yield one, heard
        if errors:
            raise errors[0]

    def sound(self, utterance: Utterance) -> Sound:
        if self._work:
            with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
                arrays = dict(np.load(self._place(utterance)))
                return Sound(from_pcm(arrays.pop("pcm")), True, arrays)
        return Sound(read_audio(utterance.audio or "", MAX_CLIP_SECONDS))

    def frames(self, utterance: Utterance) -> Frames | None:
        """Of a recording that has been heard, if it holds speech."""
        found = self.sound(utterance).passes.get(self.card.identity)
        return None if found is None else found.astype(np.float32)

    def _place(self, utterance: Utterance) -> Path:
        path = Path(utterance.audio or "").resolve()
        key = repr((str(path), path.stat().st_size, path.stat().st_mtime_ns))
        return Path(self._work or "") / f"{hashlib.sha256(key.encode(errors='replace')).hexdigest()[:32]}.npz"

    def _keep(self, utterance: Utterance, sound: Sound) -> None:
        try:
            Path(self._work or "").mkdir(0o700, parents=True, exist_ok=True)
            with atomic_path(self._place(utterance)) as draft:
                np.savez(draft, allow_pickle=False, pcm=to_pcm(sound.samples), **sound.passes)
        except OSError as error:
            raise RtsluError(
                f"{self._work}: cannot be written ({error.strerror}). Free space, or choose another --out."
            ) from None


def _run(call: tuple[Any, ...]) -> Any:
    """As one tuple, since joblib would send other large arguments to a Dask worker ahead, to die with it."""
    return call[0](*call[1:])


def _connect(cluster: str) -> Any:
    try:
        with ExitStack() as stack:
            client = import_module("distributed").Client(cluster, timeout=_CONNECT_SECONDS)
            stack.callback(client.close)
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            stack.pop_all()
    except ImportError:
        raise RtsluError("--cluster needs Dask. Install the extra: rtslu[dask].") from None
    except OSError, ValueError:
        raise RtsluError(
            f"{cluster}: no Dask scheduler with a worker answers there. Check the address."
        ) from None
    return client


@contextmanager
def _backend(client: Any) -> Iterator[None]:
    from concurrent.futures.process import BrokenProcessPool

    import joblib

    # joblib takes the loading of a model for a leak, restarts the worker, and warns. No job is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    with ExitStack() as stack:
        if client:
            stack.enter_context(joblib.parallel_config("dask", client=client, wait_for_workers_timeout=0))
        try:
            yield
        except BrokenProcessPool:
            raise RtsluError(
                "a decoding process was killed. Check the free memory, and run this again."
            ) from None

"""Which engines run, given the options and the domain's language."""

import os
from dataclasses import dataclass
from functools import partial

from rtslu.domain.tree import Domain
from rtslu.pipeline.options import Options
from rtslu.recognize.light.dictionary import LANGUAGES
from rtslu.recognize.neural.acoustic import LANES, MAX_THREADS
from rtslu.recognize.neural.models import is_custom, open_model, prepare_model
from rtslu.recognize.whisper.store import ensure_whisper, is_installed

DECODER_THREADS = 2


@dataclass(frozen=True)
class EngineSpec:
    name: str
    factory: str  # "module:Class". Only the worker imports it.
    arguments: tuple[object, ...]
    recognizers: tuple[str, ...]
    streaming: bool = False
    probes: bool = True  # Whether it is quick and near enough to look for urgent commands in mid-turn.
    anticipates: bool = False  # Whether it can use idle time in mid-turn, and drop a question at once.
    skims: bool = False
    gives_way: bool = False  # To a more accurate engine on the same cores.
    slowness: float = 0.0  # Until it has been measured: see Supervisor.


def engine_names(domain: Domain, options: Options) -> tuple[str, ...]:
    """The most accurate last. Nothing is downloaded for a language that it does not speak."""
    if options.engine == "whisper":
        return ("whisper",)
    has_light = domain.language.code in LANGUAGES
    if options.engine == "light":
        domain.require_speaker(LANGUAGES, "the light engine")
        return ("light",)
    if options.model_dir and is_custom(options.model_dir):
        domain.require_speaker(
            prepare_model(options.model_dir)[1].languages, f"the model in {options.model_dir}"
        )
    elif not has_light and not options.remote:
        if options.engine == "both" and is_installed():
            return ("whisper",)
        domain.require_speaker(LANGUAGES, "the light or the default neural engine")
    return ("light", "neural") if has_light and options.engine == "both" else ("neural",)


def engine_spec(name: str, options: Options, for_batch: bool = False) -> EngineSpec:
    """Fetches the engine's model, if need be."""
    if name == "light":
        factory = "rtslu.recognize.light.engine:LightEngine"
        # A batch never leaves a core idle, and would starve it.
        gives_way = options.engine == "both" and not options.remote and not for_batch
        return EngineSpec(name, factory, (), ("grammar", "ngram"), streaming=True, gives_way=gives_way)
    if name == "whisper":
        factory, folder = (
            "rtslu.recognize.whisper.engine:WhisperEngine",
            ensure_whisper(options.whisper_model),
        )
        return EngineSpec(name, factory, (folder,), ("open",), probes=False, slowness=1.0)
    # Passes side by side waste less than one pass shared among the cores.
    threads = min(len(os.sched_getaffinity(0)) // LANES or 1, MAX_THREADS) if for_batch else None
    model = options.remote or partial(open_model, prepare_model(options.model_dir)[0], threads)
    arguments = model, options.lm, 1 if for_batch else DECODER_THREADS
    factory = "rtslu.recognize.neural.engine:NeuralEngine"
    searches, is_local = ("grammar", "ngram", "open"), not options.remote
    skims = is_local and not (options.model_dir and is_custom(options.model_dir))
    return EngineSpec(name, factory, arguments, searches, probes=is_local, anticipates=is_local, skims=skims)

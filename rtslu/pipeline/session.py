"""The domain in force, and what every turn needs of the listener."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from rtslu.domain.formats.hassil_lists import read_values
from rtslu.domain.formats.yaml_item import suggestion
from rtslu.domain.grammar import Grammar
from rtslu.domain.tree import ValueList
from rtslu.errors import DomainError
from rtslu.frames import Value
from rtslu.hypotheses import Recognition
from rtslu.pipeline.engines import Engines
from rtslu.pipeline.options import Options
from rtslu.pipeline.tasks import in_thread, together
from rtslu.pipeline.wake import WakePhrase
from rtslu.select.folder import grammar_of
from rtslu.select.interpreter import Interpreter, load_interpreter
from rtslu.understand.sentence import SentenceReader
from rtslu.understand.urgent import UrgentSpotter

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Loaded:
    interpreter: Interpreter
    spotter: UrgentSpotter | None
    lists: dict[str, ValueList] = field(default_factory=dict)  # Those replaced while running.


class Session:
    """Each change either takes effect in every engine and model, or leaves the old state whole."""

    loaded: Loaded

    def __init__(
        self,
        domain: str | Path,
        options: Options,
        live: bool = False,
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        self.domain, self.options, self.live = domain, options, live
        self.engines = Engines(options, on_change)
        self.wake: WakePhrase | None = None
        self.ready = asyncio.Event()
        self._changing = asyncio.Lock()

    async def start(self, with_engines: bool = True, for_batch: bool = False) -> None:
        grammar = await in_thread(lambda: grammar_of(self.domain))
        if self.options.wake_phrase is not None:
            self.wake = WakePhrase(self.options.wake_phrase, grammar.language)
        ready: list[Loaded] = []
        load = partial(self._load, self.domain, grammar, {})
        starting = [self.engines.start(grammar.domain, for_batch)] if with_engines else []
        await together(*starting, in_thread(lambda: ready.append(load())))
        for warning in await self._adopt(ready[0]):
            log.warning("%s", warning)
        self.ready.set()

    async def start_engines(self) -> None:
        """If they were left out at the start."""
        async with self._changing:
            if not self.engines.workers:
                await self.engines.start(self.loaded.interpreter.grammar.domain)
                await self._adopt(self.loaded)

    async def reload(self, domain: str | Path | None = None) -> list[str]:
        """The same domain again, or another in its place."""
        async with self._changing:
            before, domain = self.loaded.lists, domain or self.domain
            loaded = await in_thread(lambda: self._load(domain, grammar_of(domain), before))
            gone = [
                f"the list {{{name}}} is no longer in the domain" for name in before.keys() - loaded.lists
            ]
            warnings = await self._adopt(loaded)
            self.domain = domain
            return warnings + gone

    async def set_list(self, name: str, values: Value) -> list[str]:
        def build() -> Loaded:
            lists = {name: read_values(values, f"set/list/{name}", self.loaded.interpreter.grammar.language)}
            return _prepared(self.loaded.interpreter, lists, self.loaded.lists)

        async with self._changing:
            known = _replaceable(self.loaded.interpreter)
            if name not in known:
                hint = suggestion(name, known) or " Declare it under `lists`, with `values: []`."
                raise DomainError(f"the domain has no list of values {{{name}}}.{hint}")
            return await self._adopt(await in_thread(build))

    def without_wake_phrase(self, heard: Sequence[Recognition]) -> tuple[bool, tuple[Recognition, ...]]:
        """With whether it was there."""
        woken, rest = self.wake.remove(heard) if self.wake else (False, heard)
        return woken, tuple(rest)

    def _load(self, domain: str | Path, grammar: Grammar, lists: dict[str, ValueList]) -> Loaded:
        interpreter = load_interpreter(domain, grammar, lean=True)
        if self.wake:
            interpreter = replace(interpreter, reader=SentenceReader(self.wake.added_to(interpreter.grammar)))
        kept = {name: values for name, values in lists.items() if name in _replaceable(interpreter)}
        return _prepared(interpreter, kept, {})

    async def _adopt(self, loaded: Loaded) -> list[str]:
        warnings = await self.engines.configure(loaded.interpreter.setup)
        self.loaded = loaded
        return warnings


def _replaceable(interpreter: Interpreter) -> list[str]:
    return [
        name for name, values in interpreter.grammar.domain.lists.items() if isinstance(values, ValueList)
    ]


def _prepared(interpreter: Interpreter, new: dict[str, ValueList], old: dict[str, ValueList]) -> Loaded:
    for name, values in new.items():
        interpreter = interpreter.with_list(name, values)
    interpreter.warm_up()
    spotter = UrgentSpotter(interpreter.grammar) if interpreter.grammar.domain.urgent else None
    return Loaded(interpreter, spotter, old | new)

"""The domain in force, and what every turn needs of the listener."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from rtslu.domain.hassil_lists import read_values
from rtslu.domain.tree import ValueList
from rtslu.domain.yaml_item import suggestion
from rtslu.errors import DomainError
from rtslu.frames import Value
from rtslu.pipeline.engines import Engines
from rtslu.pipeline.options import Options
from rtslu.pipeline.tasks import in_thread, together
from rtslu.pipeline.wake import WakePhrase
from rtslu.select.interpreter import Interpreter, load_interpreter
from rtslu.understand.sentence import SentenceReader
from rtslu.understand.urgent import UrgentSpotter


@dataclass(frozen=True)
class Language:
    interpreter: Interpreter
    spotter: UrgentSpotter | None
    lists: dict[str, ValueList] = field(default_factory=dict)  # Those replaced while running.


class Session:
    """Each change either takes effect in every engine and model, or leaves the old state whole."""

    language: Language

    def __init__(
        self, domain: str | Path, options: Options, live: bool, on_change: Callable[[], None]
    ) -> None:
        self.options, self.live = options, live
        self.engines = Engines(options, on_change)
        self.wake = WakePhrase(options.wake_phrase) if options.wake_phrase is not None else None
        self._domain = domain
        self._changing = asyncio.Lock()

    async def start(self) -> list[str]:
        loaded: list[Language] = []
        await together(self.engines.start(), in_thread(lambda: loaded.append(self._load({}))))
        return await self._adopt(loaded[0])

    async def reload(self) -> list[str]:
        async with self._changing:
            before = self.language.lists
            language = await in_thread(lambda: self._load(before))
            gone = [
                f"the list {{{name}}} is no longer in the domain" for name in before.keys() - language.lists
            ]
            return await self._adopt(language) + gone

    async def set_list(self, name: str, values: Value) -> list[str]:
        def build() -> Language:
            lists = {name: read_values(values, f"set/list/{name}")}
            return _language(self.language.interpreter, lists, self.language.lists)

        async with self._changing:
            known = _replaceable(self.language.interpreter)
            if name not in known:
                hint = suggestion(name, known) or " Declare it under `lists`, with `values: []`."
                raise DomainError(f"the domain has no list of values {{{name}}}.{hint}")
            return await self._adopt(await in_thread(build))

    def _load(self, lists: dict[str, ValueList]) -> Language:
        interpreter = load_interpreter(self._domain)
        if self.wake:
            interpreter = replace(interpreter, reader=SentenceReader(self.wake.added_to(interpreter.grammar)))
        kept = {name: values for name, values in lists.items() if name in _replaceable(interpreter)}
        return _language(interpreter, kept, {})

    async def _adopt(self, language: Language) -> list[str]:
        warnings = await self.engines.configure(language.interpreter.grammar, language.interpreter.trigram)
        self.language = language
        return warnings


def _replaceable(interpreter: Interpreter) -> list[str]:
    return [
        name for name, values in interpreter.grammar.domain.lists.items() if isinstance(values, ValueList)
    ]


def _language(interpreter: Interpreter, new: dict[str, ValueList], old: dict[str, ValueList]) -> Language:
    for name, values in new.items():
        interpreter = interpreter.with_list(name, values)
    interpreter.warm_up()
    spotter = UrgentSpotter(interpreter.grammar) if interpreter.grammar.domain.urgent else None
    return Language(interpreter, spotter, old | new)

"""Rhasspy's sentences.ini, with the folders `slots` and `intents` beside it. No program is ever run."""

import re
from collections.abc import Iterator
from typing import Any

from rtslu.domain.formats.expressions import (
    Expression,
    Listed,
    Options,
    Reference,
    Rewritten,
    Series,
    Tagged,
    Text,
    maybe,
    parse,
    place_of,
)
from rtslu.domain.formats.files import Files, Place, place_in
from rtslu.domain.formats.lowering import Intent, build_domain
from rtslu.domain.formats.tags import CONVERTERS
from rtslu.domain.formats.values import number_range
from rtslu.domain.formats.yaml_item import suggestion
from rtslu.domain.tree import Domain

_SYNTAX = r"""
start: options
options: series ("|" series)*
series: item*
item: (atom | BARE_SUBSTITUTION) (SUBSTITUTION | CONVERTER | TAG)*
?atom: WORD | RULE | LIST | "(" options ")" | "[" options "]" -> optional
WORD: /[^\s()\[\]{}<>|:!$][^\s()\[\]{}<>|:!]*/
RULE: /<[^<>\s]+>/
LIST: /\$[^\s()\[\]{}<>|:!]+/
SUBSTITUTION.2: /(?<=[^\s(\[|]):(\([^()]*\)|[^\s()\[\]{}<>|:!]*)/
BARE_SUBSTITUTION: /(?<![^\s(\[|]):(\([^()]*\)|[^\s()\[\]{}<>|:!]*)/
CONVERTER: /!(\([^()]*\)|[^\s()\[\]{}<>|:!]+)/
TAG: /\{[^{}]*\}/
%ignore /\s+/
%ignore /!(?![^\s)\]|])/
"""
_HINT = "Check that the brackets match."
_SECTION, _RULE = re.compile(r"\[([^\]]+)\](.*)"), re.compile(r"([^=]*?)\s*=\s*")
_NUMBER, _RANGE = (
    re.compile(r"-?[0-9]{1,12}"),
    re.compile(r"(-?[0-9]{1,12})\.\.(-?[0-9]{1,12})(?:,([0-9]{1,12}))?"),
)
_NUMBER_LIST = re.compile(r"rhasspy/number,(-?[0-9]{1,12}),(-?[0-9]{1,12})(?:,([0-9]{1,12}))?")
# They would be heard as words. "Disney+" and "AC/DC" are words.
_JSGF_ONLY = re.compile(r"(?<=[)\]>}])[*+]|(?<=\w)\*(?!\w)|(?<![^\s(\[|])/[0-9.]+/")
# The names of Rhasspy's profile folders.
_PROFILES = ("ca", "cs", "de", "el", "en", "es", "fr", "hi", "it", "nl", "pl", "pt", "ru", "sv", "vi", "zh")


def read_rhasspy(files: Files) -> Domain:
    return _Reader(files).domain()


class _Reader:
    def __init__(self, files: Files) -> None:
        folder = re.split("[-_]", files.main.absolute().parent.name)[0]
        self._files, self._language = files, files.language(folder if folder in _PROFILES else None)
        self._intents: dict[str, Intent] = {}
        self._rules: dict[str, Expression] = {}
        self._ranges: dict[str, Listed] = {}

    def domain(self) -> Domain:
        more = sorted(f"intents/{path.name}" for path in self._files.path("intents").glob("*.ini"))
        for name in (self._files.main.name, *more):
            self._read_file(name)
        return build_domain(str(self._files.main), self._language, self._intents.values(), self._resolve)

    def _read_file(self, name: str) -> None:
        intent = None
        for at, line in self._lines(name):
            if comment := re.search(r"(?<=\s)[#;](?!\d)", line):
                raise place_in(at, line, comment.start()).error(
                    "a comment needs a line of its own. Move it there."
                )
            if section := _SECTION.fullmatch(line):
                if section[2].strip():
                    raise at.error(
                        "a line that begins with [ names an intent. Begin a sentence with \\[ instead."
                    )
                if section[1] == "DEFAULT":
                    raise at.error(
                        "[DEFAULT] is not supported. Put its rules in an intent, and use <Intent.rule>."
                    )
                intent = self._intents.setdefault(section[1].strip(), Intent(section[1].strip(), at, []))
            elif intent is None:
                raise at.error("this line belongs to no intent. Put a line such as [GetTime] above it.")
            elif rule := _RULE.match(line):
                start = Place(at.path, at.line, at.column + rule.end())
                self._rules[f"{intent.name}.{rule[1]}"] = self._template(
                    line[rule.end() :], start, intent.name
                )
            else:
                intent.sentences.append(self._template(re.sub(r"^\\\[", " [", line), at, intent.name))

    def _lines(self, name: str) -> Iterator[tuple[Place, str]]:
        """Without comments. A rule goes on over lines that are indented further."""
        held: tuple[Place, str] | None = None
        for number, raw in enumerate(self._files.read(name).split("\n"), 1):
            line, at = (
                raw.strip(),
                Place(str(self._files.path(name)), number, len(raw) - len(raw.lstrip()) + 1),
            )
            if not line or line[0] in "#;":
                continue
            if held and "=" in held[1] and at.column > held[0].column and "=" not in line:
                held = held[0], held[1] + "\n" * (number - held[0].line - held[1].count("\n")) + raw
                continue
            yield from [held] if held else []
            held = at, line
        yield from [held] if held else []

    def _resolve(self, reference: Reference) -> Expression:
        if reference.list_name:
            if f"${reference.name}" not in self._rules:
                self._rules[f"${reference.name}"] = self._slot_file(reference)
            return self._rules[f"${reference.name}"]
        for name in (f"{reference.scope}.{reference.name}", reference.name):
            if name in self._rules:
                return self._rules[name]
        hint = suggestion(f"{reference.scope}.{reference.name}", self._rules) or " Add it as `name = ...`."
        raise reference.at.error(f"the rule <{reference.name}> is not defined.{hint}")

    def _slot_file(self, reference: Reference) -> Expression:
        name, program = f"slots/{reference.name}", reference.name.partition(",")[0]
        if ".." in reference.name.split("/") or len(name) > 200:
            raise reference.at.error(
                f"${reference.name[:200]} is not a file under `slots`. Move the file there."
            )
        if self._files.path(name).is_file():
            lines, path = self._files.read(name).split("\n"), str(self._files.path(name))
            numbered = enumerate(lines, 1)
            return Options(
                tuple(
                    self._template(line, Place(path, at), reference.scope)
                    for at, line in numbered
                    if line.strip()
                )
            )
        if supplied := self._language.calendar_names.get(reference.name.removeprefix("rhasspy/")):
            return Options(tuple(map(Text, supplied)))
        if program == "rhasspy/number":
            raise reference.at.error("$rhasspy/number needs its two ends, as in $rhasspy/number,0,100.")
        if "," in reference.name or self._files.path(f"slot_programs/{program}").exists():
            raise reference.at.error(
                f"${program} is a slot program, and rtslu never runs one. Save its output as slots/{program}."
            )
        raise reference.at.error(
            f"there is no file {self._files.path(name)}. Write it, with one value on each line."
        )

    def _template(self, text: str, start: Place, scope: str) -> Expression:
        def read(node: Any) -> Expression:
            if isinstance(node, str):
                return self._token(node, place_of(node, start), scope)
            if node.data == "item":
                item = read(node.children[0])
                for suffix in node.children[1:]:
                    item = _with_suffix(item, suffix, place_of(suffix, start))
                return item
            items = tuple(map(read, node.children))
            if node.data == "optional":
                return maybe(items[0])
            return (
                items[0] if len(items) == 1 else Options(items) if node.data == "options" else Series(items)
            )

        if re.fullmatch(r"[^\W\d]+( [^\W\d]+)*", text):  # Most lines of a long list.
            return Text(text)
        if foreign := _JSGF_ONLY.search(text):
            raise place_in(start, text, foreign.start()).error(
                "weights, * and + are JSGF's, and are not supported here. Remove it, or use a .gram file."
            )
        return read(parse(_SYNTAX, text, start, _HINT))

    def _token(self, token: str, at: Place, scope: str) -> Expression:
        if token[0] == "<":
            return Reference(token[1:-1], at, scope)
        if token[0] == ":":
            return _with_suffix(Text(), token, at)
        if bounds := _RANGE.fullmatch(token) or (token[0] == "$" and _NUMBER_LIST.fullmatch(token[1:])):
            if token not in self._ranges:
                first, last, step = (int(bound or 1) for bound in bounds.groups())
                self._ranges[token] = Listed(
                    f"{first}..{last},{step}", number_range(at, self._language, first, last, step)
                )
            return self._ranges[token]
        if token[0] == "$":
            return Reference(token[1:], at, scope, list_name=token[1:].replace("/", "."))
        return (
            Rewritten(Text(str(token)), at, None, ("int",)) if _NUMBER.fullmatch(token) else Text(str(token))
        )


def _with_suffix(item: Expression, suffix: str, at: Place) -> Expression:
    if suffix[0] == ":":
        return Rewritten(item, at, suffix[1:].strip("()").strip())
    if suffix[0] == "!":
        return Rewritten(item, at, None, _converters([suffix[1:]], at))
    head, *converters = suffix[1:-1].split("!")
    slot, colon, value = head.partition(":")
    if not slot.strip():
        raise at.error("this tag has no name. Write {name} or {name:value}.")
    if colon or converters:
        item = Rewritten(item, at, value.strip() if colon else None, _converters(converters, at))
    return Tagged(item, slot.strip(), at)


def _converters(names: list[str], at: Place) -> tuple[str, ...]:
    for name in names:
        if name.strip() not in CONVERTERS:
            raise at.error(
                f"the converter !{name} is not supported, and rtslu never runs a custom one. "
                f"Use {', '.join(CONVERTERS)}, or convert the value in your program."
            )
    return tuple(name.strip() for name in names)

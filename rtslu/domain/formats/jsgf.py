"""JSGF 1.0. Public rules are intents, and tags are slots: `{name}`, or `{name=value}` for a constant."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

from rtslu.domain.formats.expressions import (
    Expression,
    Options,
    Reference,
    Repeated,
    Rewritten,
    Series,
    Tagged,
    Text,
    maybe,
    parse,
    place_of,
)
from rtslu.domain.formats.files import Files, Place, checked_code, place_in
from rtslu.domain.formats.lowering import Intent, build_domain
from rtslu.domain.formats.yaml_item import suggestion
from rtslu.domain.tree import Domain

_SYNTAX = r"""
start: HEADER? (name | imported | rule)*
name: "grammar" WORD ";"
imported: "import" RULE ";"
rule: PUBLIC? RULE "=" options ";"
options: series ("|" series)*
series: WEIGHT? item+
item: atom (REPEAT | TAG)*
?atom: WORD | QUOTED | RULE | "(" options ")" | "[" options "]" -> optional
HEADER.2: /#JSGF[^;\n]*;/i
PUBLIC: "public"
WORD: /[^\s=;|*+<>()\[\]{}\/"]+/
QUOTED: /"(\\.|[^"\\])*"/
RULE: /<[^<>\s]+>/
WEIGHT: /\/\s*([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?[fFdD]?\s*\//
REPEAT: /[*+]/
TAG: /\{(\\.|[^}\\])*\}/
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*[\s\S]*?\*\//
"""
_HINT = (
    "Check that the brackets match, that no alternative is empty, that a weight begins its alternative, "
    "and that the header and each rule end in a semicolon."
)
_TAG = re.compile(r"([\w.-]+)\s*(?:[=:]\s*(?:\"([^\"]*)\"|'([^']*)'|([^;\"'=]+?)))?\s*;?")
_SHOUTED = "SHOUTED"
_SUFFIXES = (".gram", ".jsgf")
_SPECIAL: dict[str, Expression] = {"<NULL>": Text(), "<VOID>": Options(())}


@dataclass
class _Grammar:
    name: str = ""
    locale: str | None = None
    rules: dict[str, Expression] = field(default_factory=dict)
    public: dict[str, Place] = field(default_factory=dict)
    imports: list[tuple[str, str, Place]] = field(default_factory=list)  # The grammar, and a rule or *.


def read_jsgf(files: Files) -> Domain:
    reader = _Reader(files)
    main = reader.grammar(files.main.name)
    intents = (Intent(name, at, [Reference(name, at, files.main.name)]) for name, at in main.public.items())
    return build_domain(str(files.main), files.language(main.locale), intents, reader.resolve)


class _Reader:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._grammars: dict[str, _Grammar] = {}

    def grammar(self, file: str) -> _Grammar:
        if file not in self._grammars:
            grammar = self._grammars[file] = _read_grammar(self._files, file)
            for package, rule, at in grammar.imports:
                if rule != "*" and rule not in self._imported(package, at).public:
                    raise at.error(
                        f"the grammar {package} has no public rule <{rule}>. Mark it `public` there."
                    )
        return self._grammars[file]

    def resolve(self, reference: Reference) -> Expression:
        own = self._grammars[reference.scope]
        package, _, name = reference.name.rpartition(".")
        if name in own.rules and f".{own.name}".endswith(f".{package}" if package else ""):
            return own.rules[name]
        imports = [
            (one, at)
            for one, rule, at in own.imports
            if rule in ("*", name) and (not package or f".{one}".endswith(f".{package}"))
        ]
        others = (self._imported(*one) for one in imports or [(package, reference.at)] * bool(package))
        found = {other.rules[name] for other in others if name in other.public}
        if len(found) > 1:
            raise reference.at.error(f"several imports have a rule <{name}>. Write <grammar.{name}>.")
        if not found:
            hint = suggestion(name, own.rules) or " Define it, or import it."
            raise reference.at.error(f"the rule <{reference.name}> is not defined.{hint}")
        return found.pop()

    def _imported(self, package: str, at: Place) -> _Grammar:
        stems = (package.replace(".", "/"), package, package.rpartition(".")[2])
        for name in (stem + suffix for stem in stems for suffix in _SUFFIXES):
            if (
                re.fullmatch(r"[\w$-]+(\.[\w$-]+)*", package)
                and len(name) < 200
                and self._files.path(name).is_file()
            ):
                return self.grammar(name)
        raise at.error(
            f"there is no file {stems[0][:200]}.gram for this import. Put it beside {self._files.main.name}."
        )


def _read_grammar(files: Files, file: str) -> _Grammar:
    grammar, start = _Grammar(), Place(str(files.path(file)), 1)
    tree = parse(_SYNTAX, files.read(file), start, _HINT)
    words = list(tree.scan_values(lambda token: token.type == "WORD"))
    # Capitals suit an old dictionary, and unless they stand out, mean no letter-by-letter reading.
    for word in words if 2 * sum(word.isupper() for word in words) > len(words) else ():
        word.type = _SHOUTED
    for node in tree.children:
        if isinstance(node, str):
            if locale := re.match(r"(?:\S+\s+){3}([^\s;]+)", node):
                grammar.locale = checked_code(
                    locale[1], place_in(place_of(node, start), node, locale.start(1))
                )
        elif node.data == "name":
            grammar.name = str(node.children[0])
        elif node.data == "imported":
            package, _, rule = node.children[0][1:-1].rpartition(".")
            at = place_of(node.children[0], start)
            if not package:
                raise at.error(f"this import names no grammar. Write <grammar.{rule}> or <{rule}.*>.")
            grammar.imports.append((package, rule, at))
        else:
            *public, token, body = node.children
            name, at = token[1:-1], place_of(token, start)
            if name in grammar.rules or token in _SPECIAL:
                raise at.error(f"the rule <{name}> is defined already. Merge the two, or rename one.")
            grammar.rules[name] = _expression(body, start, file)
            grammar.public |= {name: at} if public else {}
    return grammar


def _expression(node: Any, start: Place, file: str) -> Expression:
    if isinstance(node, str):
        if node[0] == "<":
            return _SPECIAL.get(node) or Reference(node[1:-1], place_of(node, start), file)
        if getattr(node, "type", "") == _SHOUTED:
            return Rewritten(Text(node.lower()), place_of(node, start), str(node))
        return Text(_unescaped(node[1:-1]) if node[0] == '"' else str(node))
    if node.data == "item":
        item = _expression(node.children[0], start, file)
        for suffix in node.children[1:]:
            item = _with_suffix(item, suffix, place_of(suffix, start))
        return item
    items = tuple(
        _expression(one, start, file)
        for one in node.children
        if node.data != "series" or not isinstance(one, str)
    )
    if node.data == "options":
        return Options(items, tuple(_weight(one.children[0], start) for one in node.children))
    return maybe(items[0]) if node.data == "optional" else Series(items)


def _weight(first: Any, start: Place) -> float:
    weight = float(first.strip("/ \t\nfFdD")) if isinstance(first, str) else 1.0
    if not math.isfinite(weight) or weight > 1e30 or 0 < weight < 1e-30:
        raise place_of(first, start).error("this weight is out of range. Give 0, or one from 1e-30 to 1e30.")
    return weight


def _with_suffix(item: Expression, suffix: str, at: Place) -> Expression:
    if suffix in "*+":
        return Repeated(item) if suffix == "+" else maybe(Repeated(item))
    text = _unescaped(suffix[1:-1]).strip()
    if not text:
        return item
    tag = _TAG.fullmatch(text)
    if not tag:
        raise at.error("scripts and free text in tags are not supported. Write {name} or {name=value}.")
    value = next((one for one in tag.groups()[1:] if one is not None), None)
    if value is None:
        return Tagged(item, tag[1], at)
    if _is_tagged(item):  # A further constant needs no words of its own.
        return Series((item, Tagged(Rewritten(Text(), at, value), tag[1], at)))
    return Tagged(Rewritten(item, at, value), tag[1], at)


def _is_tagged(item: Expression) -> bool:
    return isinstance(item, Tagged) or any(map(_is_tagged, getattr(item, "items", ())))


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)

"""Rhasspy's own libraries. `scripts/setup test` keeps them apart, as they need an old paho-mqtt."""

import json
import os
import subprocess
import sys
from pathlib import Path

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(sys.prefix) / "rhasspy")}
_RECOGNIZE = """
import fractions, json, math, pathlib, sys
import numpy
fractions.gcd, numpy.int, numpy.float_ = math.gcd, int, float  # For its networkx.
import rhasspynlu as nlu
path = pathlib.Path(sys.argv[1])
intents = nlu.parse_ini(path.read_text(encoding="utf-8"))
sentences, rules = nlu.ini_jsgf.split_rules(intents)
def numbers(word):
    found = nlu.numbers.number_range_transform(word)
    if found is None:
        return nlu.numbers.number_transform(word, language="en")
    low, high = map(int, found.slot_name.split(",")[1:3])
    said = (nlu.numbers.number_transform(nlu.jsgf.Word(str(n)), language="en") for n in range(low, high + 1))
    rules["$" + found.slot_name] = list(said)
    return found
for file in (path.parent / "slots").glob("*"):
    rules["$" + file.name] = [nlu.jsgf.Sentence.parse(line) for line in file.read_text().splitlines() if line]
for expression in [one for group in (*sentences.values(), *list(rules.values())) for one in group]:
    nlu.jsgf.walk_expression(expression, numbers, rules)
graph = nlu.sentences_to_graph(sentences, replacements=rules)
for _ in range(int(sys.argv[2])):
    node, words = next(n for n, data in graph.nodes(data=True) if data.get("start")), []
    while not graph.nodes[node].get("final"):
        _, node, edge = (edges := list(graph.edges(node, data=True)))[random.randrange(len(edges))]
        words += [edge["ilabel"]] if edge.get("ilabel") else []
    (found, *_) = nlu.recognize(" ".join(words), graph, fuzzy=False)
    print(json.dumps([" ".join(words), found.intent.name, [[e.entity, e.value] for e in found.entities]]))
"""


def rhasspy_samples(path: Path, count: int) -> list[tuple[str, str, list[list[object]]]]:
    """Sentences from rhasspy-nlu's own graph, each with the intent and entities that it gives."""
    script = "import random; random.seed(0)" + _RECOGNIZE
    output = subprocess.check_output([sys.executable, "-c", script, path, str(count)], env=ENVIRONMENT)
    return [tuple(json.loads(line)) for line in output.splitlines()]

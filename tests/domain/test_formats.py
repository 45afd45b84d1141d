"""Other tools' grammars, as their users write them."""

import json
from contextlib import suppress
from itertools import islice

import pytest
from hassil import Intents
from hypothesis import given, settings
from hypothesis import strategies as st
from pocketsphinx import Jsgf, LogMath

from rtslu.domain.load import grammar_from_text, load_grammar
from rtslu.domain.sample import sample_utterances
from rtslu.errors import DomainError
from rtslu.frames import Situation, describe_frames, meaning_of
from rtslu.hypotheses import Hypothesis
from rtslu.understand.parser import EXACT, Parser
from rtslu.understand.sentence import SentenceReader
from scripts.rig.home import hassil_frames, hassil_samples, home_domain
from scripts.rig.rhasspy import rhasspy_samples

RHASSPY = """
# Lifts and lights.
[Lift]
floor = (ground:0 | (first floor):1 | 2..9){floor!int}
\\[please] take me to <floor>
bring (me | us) home (:){floor:lobby}

[Light]
; Rules cross intents.
state = (on | off){state!upper}
switch <state> [the] $room{room} light [at <Lift.floor>]
dim to (0..100){level} [percent]
make it (very: bright){level:100!int}
"""
JSGF = """#JSGF V1.0 UTF-8 en;
grammar shop; /* A comment. */
import <words.*>;
public <order> = <please>* (/3/ get | /.5/ "pick up" | /0/ steal) <items> <NULL>;
<items> = <item> | <item> and <items>; // Right recursion.
<item> = (tea | cake){item} | cuppa {item=tea};
public <dial> = dial (one | two)+ {number};
public <never> = <VOID> ever;
"""
RHINO = """context:
  expressions:
    move: ["(@polite) [go, drive] $way:way ($pv.TwoDigitInteger:steps steps)"]
    set: ["gear $pv.SingleDigitOrdinal:gear", "speed $pv.Percent:speed", "bay $pv.Alphanumeric:bay"]
  slots: {way: [left, straight on]}
  macros: {polite: [please, could you]}
"""


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / next(iter(files))


@pytest.fixture
def rhasspy(tmp_path):
    return written(
        tmp_path, {"sentences.ini": RHASSPY, "slots/room": "hall\n(living room | lounge):living\n"}
    )


@pytest.fixture
def jsgf(tmp_path):
    words = "#JSGF V1.0;\ngrammar words;\npublic <please> = please | kindly;\n"
    return written(tmp_path, {"shop.gram": JSGF, "words.gram": words})


def frames(grammar, text, context=None):
    parse = Parser("fst", SentenceReader(grammar), EXACT).parse(Hypothesis(text), Situation(context or {}))
    return parse.frames if parse else ()


def test_rhasspy_gives_what_its_own_library_does(rhasspy):
    grammar = load_grammar(rhasspy.parent)
    for text, intent, entities in rhasspy_samples(rhasspy, 200):
        assert [(one.intent, one.slots) for one in frames(grammar, text)] == [(intent, dict(entities))], text


def test_jsgf_tags_are_slots(jsgf):
    grammar = load_grammar(jsgf)
    said = ("please kindly pick up cake and cuppa", "dial two one two", "steal tea", "ever")
    assert [describe_frames(frames(grammar, text)) for text in said] == [
        'order item="cake"; order item="tea"', 'dial number="two one two"', "", ""
    ]  # fmt: skip


def test_jsgf_has_the_sentences_that_pocketsphinx_has(jsgf):
    jsgf.write_text(JSGF.replace('"pick up"', "pick up").replace("words.*", "words.please"))
    theirs = Jsgf(str(jsgf))
    models = {
        name: theirs.build_fsg(theirs.get_rule(f"shop.{name}"), LogMath(), 1) for name in ("order", "dial")
    }
    assert all(
        models[one.frames[0].intent].accept(one.text) for one in sample_utterances(load_grammar(jsgf), 100)
    )


def test_jsgf_in_capitals_is_not_spelt_out():
    grammar = grammar_from_text("#JSGF V1.0; public <go> = GO (UP | DOWN){way};")
    assert grammar.vocabulary == {"go", "up", "down"}
    assert describe_frames(frames(grammar, "go up")) == 'go way="UP"'


def test_rhino_macros_and_built_in_types():
    said = ("could you drive straight on twelve steps", "gear third", "speed forty percent", "bay c")
    assert [describe_frames(frames(grammar_from_text(RHINO), text)) for text in said] == [
        'move way="straight on" steps=12', "set gear=3", "set speed=40", 'set bay="C"'
    ]  # fmt: skip


def test_home_assistants_intents_with_200_devices():
    domain = home_domain()
    domain["lists"]["name"]["values"].append({"in": "hall light", "out": "h", "context": {"domain": "light"}})
    grammar, theirs = grammar_from_text(json.dumps(domain)), Intents.from_dict(domain)
    here = {"area": "attic"}
    ambiguous = (
        "turn on the hall light",
        "close the garage door to 40%",
        "play the meeting has moved on kitchen thermostat",
        "set the brightness of the kitchen lamp to fifty percent in five minutes",
    )
    cases = [(text, here, hassil_frames(theirs, text, here)) for text in ambiguous]
    for text, context, wanted in (*cases, *islice(hassil_samples(theirs, 11), 100)):
        assert meaning_of(frames(grammar, text, context)) == meaning_of(wanted) != (), text
    assert len(frames(grammar, "play jazz and turn on the attic lamp", here)) == 2
    assert not frames(grammar, "lock the porch lamp")


def test_json_may_escape_an_emoji():
    name = "\N{ELECTRIC LIGHT BULB} \\ud83d\\udca1"
    domain = {"intents": {"on": {"data": [{"sentences": ["light"], "slots": {"name": name}}]}}}
    assert frames(grammar_from_text(json.dumps(domain), "a.json"), "light")[0].slots == {"name": name}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.ini", "[A]\nsay (this | that", "a.ini:2:17: it ends too soon"),
        ("a.ini", "[A]\nsay this # or that", "a.ini:2:10: a comment needs a line of its own"),
        ("a.ini", "[A]\n[the] light", "a.ini:2:1: a line that begins with ["),
        ("a.ini", "[A]\nplay $songs,3", "a.ini:2:6: $songs is a slot program"),
        ("a.ini", "[A]\nplay $../secret", "not a file under `slots`"),
        ("a.ini", "[A]\nx = one!mine\n<x>", "a.ini:2:8: the converter !mine is not supported"),
        ("a.ini", "[A]\n(one){n!int}", "!int cannot convert `one`"),
        ("a.ini", "[A]\n((a){x} b){y}", "a tag inside a tagged"),
        ("a.ini", "[A]\n" + "(" * 500 + "a" + ")" * 500, "nest over"),
        ("a.ini", "[A]\nsay (this)+", "a.ini:2:11: weights, * and + are JSGF's"),
        ("a.ini", "[A]\n/3/ this | /1/ that", "a.ini:2:1: weights"),
        ("a.ini", "[A]\nsay $rhasspy/number", "a.ini:2:5: $rhasspy/number needs its two ends"),
        ("a.ini", "[A]\n# language: 12\ngo", "a.ini:2:13: `12` is no language code"),
        ("a.gram", "#JSGF V1.0\ngrammar car;\npublic <a> = b;", "a.gram:1:1: `#JSGF` cannot stand here"),
        ("a.gram", "#JSGF V1.0 UTF-8 english;", "a.gram:1:18: `english` is no language code"),
        ("a.gram", "import <x>;", "a.gram:1:8: this import names no grammar"),
        ("a.yaml", "a: é\nb: é\x01", "a.yaml:2:5: the file holds control characters"),
        ("a.yaml", "[" * 50 + "]" * 50, "a.yaml:1:41: nested over"),
        ("a.gram", "public <a> = <a> b | c;", "a.gram:1:14: a rule may refer to itself only at its end"),
        ("a.gram", "public <a> = b | | c;", "a.gram:1:18: `|` cannot stand here"),
        ("a.gram", "import <x.y>;", "no file x.gram"),
        ("a.gram", "public <a> = b {out.x = f(1); g()};", "scripts"),
        ("a.yaml", 'context: {expressions: {a: ["go $pv.Time:t"]}}', "a.yaml:1:33: the slot type $pv.Time"),
    ],
)
def test_what_is_wrong_or_unsupported_is_named(tmp_path, name, text, message):
    with pytest.raises(DomainError) as error:
        load_grammar(written(tmp_path, {name: text}))
    assert message in str(error.value)


@settings(max_examples=300)
@given(
    st.sampled_from(
        [
            ("a.ini", RHASSPY.replace("$", "")),
            ("a.gram", JSGF.replace("import <words.*>", "<please> = do")),
            ("a.yaml", RHINO),
        ]
    ),
    st.data(),
)
def test_a_damaged_grammar_loads_or_is_refused(sample, data):
    name, text = sample
    for _ in range(data.draw(st.integers(1, 3))):
        at, cut = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 4))
        text = text[:at] + data.draw(st.text('()[]{}<>|:!$@*+/"=;,.\n a1-', max_size=3)) + text[at + cut :]
    with suppress(DomainError):
        grammar = grammar_from_text(text, name)
        assert all(one.frames for one in sample_utterances(grammar, 3))


def test_a_trained_folder_keeps_every_file_and_the_language(run_rtslu, tmp_path):
    files = {"de/sentences.ini": "[Licht]\nlicht $ort{ort} auf (1..9){stufe}", "de/slots/ort": "Küche\nFlur"}
    domain = written(tmp_path, files)
    (tmp_path / "corpus.jsonl").write_text(run_rtslu("check", domain, "--samples", 40).stdout)
    assert not run_rtslu(
        "train", tmp_path / "corpus.jsonl", "--domain", domain, "--out", tmp_path / "model"
    ).returncode
    (tmp_path / "de/slots/ort").unlink()
    result = json.loads(run_rtslu("parse", tmp_path / "model", "Licht Küche auf fünf").stdout)
    assert result["frames"][0]["slots"] == {"ort": "Küche", "stufe": 5}

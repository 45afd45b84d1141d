import json
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest

from rtslu.domain.languages import language_of
from rtslu.domain.load import grammar_from_text, load_grammar
from rtslu.domain.ngram import estimate_trigram
from rtslu.errors import ModelError
from rtslu.recognize.engine import Setup
from rtslu.recognize.light.engine import LightEngine
from rtslu.recognize.neural.beam import search
from rtslu.recognize.neural.engine import NeuralEngine
from rtslu.recognize.neural.graph import Graph
from rtslu.recognize.neural.languages import OpenLanguage
from rtslu.recognize.neural.models import open_model
from rtslu.recognize.neural.searches import OPEN
from rtslu.recognize.neural.transducer import History, Transducer, TransducerReader
from rtslu.recognize.parakeet import store
from rtslu.recognize.parakeet.folder import FILES, LOWER, MANIFEST, WEIGHTS

WRITTEN = """
intents: {show: {data: [{sentences: ["Show {thing} [in room {room}]"]}]}}
lists:
  thing: {values: [PM2.5, B&B, Café Zoë, Zorblax, Siobhan, Route 66]}
  room: {range: {from: 0, to: 20}}
rtslu: {pronounce: {Siobhan: shiv awn}}
"""


@pytest.fixture(scope="module", params=["light", "neural"])
def engine(request):
    return LightEngine() if request.param == "light" else NeuralEngine(partial(open_model, None))


def recognize(engine, audio, context=None):
    engine.begin(context or {})
    engine.feed(audio)
    return {one.name.partition("/")[2]: one for one in engine.recognize()}


def configure(engine, grammar):
    return engine.configure(Setup(grammar, estimate_trigram(grammar)))


def test_every_search_hears_an_order_and_verification_tells_it_from_other_speech(engine, speak):
    assert configure(engine, load_grammar("coffee")) == []
    order = recognize(engine, speak("can I get a large coffee with soy milk"))
    for heard in order.values():
        best, texts = heard.hypotheses[0], [one.text for one in heard.hypotheses]
        assert best.text.endswith("large coffee with soy milk") and len(set(texts)) == len(texts)
    assert len(order["ngram"].hypotheses[0].word_confidences) == 9
    other = recognize(engine, speak("can I get a taxi to the airport"))
    assert "latte" not in other["ngram"].hypotheses[0].text

    def gap(heard):
        return heard.hypotheses[0].acoustic - heard.verification if heard.hypotheses else -np.inf

    assert gap(other["grammar"]) < gap(order["grammar"]) - 10


def test_turns_encoded_ahead_are_heard_as_they_are_alone(speak):
    engine = NeuralEngine(partial(open_model, None))
    configure(engine, load_grammar("coffee"))
    turns = [speak(text) for text in ("a large latte", "show me the menu", "a large latte", "a small tea")]
    alone = [recognize(engine, audio) for audio in turns]
    foreseen = [(audio, False) for audio in turns]
    engine.foresee(foreseen)
    assert recognize(engine, turns[0]) == alone[0]
    engine.foresee(foreseen[2:])  # The second was withdrawn.
    assert [recognize(engine, audio) for audio in turns[:0:-1]] == alone[:0:-1]


def test_the_same_audio_gives_the_same_answer_whatever_came_before(engine, speak):
    configure(engine, load_grammar("coffee"))
    first = recognize(engine, speak("two large lattes"))
    recognize(engine, 0.1 * speak("what is on the menu", "john"))
    assert recognize(engine, speak("two large lattes")) == first
    assert all(
        not any(one.text for one in heard.hypotheses)
        for heard in recognize(engine, np.zeros(9, "f")).values()
    )


def anticipated(engine, audio):
    engine.begin({})
    for count, chunk in enumerate(np.array_split(audio, len(audio) // 8000)):
        if count > 2:
            engine.anticipate()
        engine.feed(chunk)
    return {one.name.partition("/")[2]: one for one in engine.recognize()}


def test_a_head_start_gives_the_same_words_and_a_second_hearing_does_without_it(speak):
    engine, audio = NeuralEngine(partial(open_model, None)), speak("can I get a large coffee with soy milk")
    configure(engine, load_grammar("coffee"))
    whole, early = recognize(engine, audio), anticipated(engine, audio)
    assert early != whole
    assert all(early[name].hypotheses[0].text == heard.hypotheses[0].text for name, heard in whole.items())
    assert engine.recognize() == list(whole.values())


def test_digits_are_heard_without_the_head_start(speak):
    engine, audio = NeuralEngine(partial(open_model, None)), speak("my number is four one two, two six eight")
    configure(engine, load_grammar("coffee"))
    assert anticipated(engine, audio) == recognize(engine, audio)


def test_a_context_narrows_the_search(engine, speak):
    configure(engine, load_grammar("coffee"))
    assert recognize(engine, speak("yes"), {"ask": "confirm"})["grammar"].hypotheses[0].text == "yes"
    assert "yes" not in [one.text for one in recognize(engine, speak("yes"))["grammar"].hypotheses]


def test_a_word_that_cannot_be_said_is_reported(engine):
    assert "東" in configure(engine, grammar_from_text(WRITTEN.replace("Zorblax", "東京")))[0]


@pytest.mark.parametrize("engine_name", ["light", "both"])
def test_written_forms_are_heard_and_come_back_as_written(run_rtslu, wav, tmp_path, engine_name):
    (tmp_path / "domain.yaml").write_text(WRITTEN)
    said = {
        "P M two point five": "PM2.5",
        "B and B": "B&B",
        "cafe Zoe": "Café Zoë",
        "Zorblax": "Zorblax",
        "shivawn": "Siobhan",
        "route sixty six": "Route 66",
    }
    files = [wav(f"show {text} in room zero") for text in said]
    # Alone, the light engine is torn between "Siobhan" and "show one", and ranks the name first at under 0.5.
    options = "--engine", engine_name, "--min-confidence", 0.3 if engine_name == "light" else 0.5
    done = run_rtslu("understand", tmp_path / "domain.yaml", *files, *options)
    found = [[frame["slots"] for frame in json.loads(line)["frames"]] for line in done.stdout.splitlines()]
    assert found == [[{"thing": value, "room": 0}] for value in said.values()]


def test_a_users_language_model_rescores_the_open_search(tmp_path, speak):
    pytest.importorskip("kenlm")
    for sentence in ("can i get a large mocha with soy milk", "can i get a large mocher with soy milk"):
        grammar = grammar_from_text(f"intents: {{a: {{data: [{{sentences: [{sentence}]}}]}}}}")
        (tmp_path / "lm.arpa").write_text(estimate_trigram(grammar).to_arpa())
        engine = NeuralEngine(partial(open_model, None), tmp_path / "lm.arpa")
        configure(engine, grammar)
        heard = recognize(engine, speak("can I get a large mocha with soy milk"))
        assert heard["open"].hypotheses[0].text == sentence
    with pytest.raises(ModelError, match="language model"):
        NeuralEngine(partial(open_model, None), tmp_path)


def test_a_model_folder_needs_no_network_and_damage_is_named(tmp_path, monkeypatch):
    for name in (MANIFEST, *FILES):
        (tmp_path / name).symlink_to(store.ensure_model(None) / name)
    monkeypatch.delattr(store, "_download")
    assert store.ensure_model(tmp_path) == tmp_path
    (tmp_path / WEIGHTS).unlink()
    (tmp_path / WEIGHTS).write_bytes(b"cut")
    with pytest.raises(ModelError, match="damaged"):
        store.ensure_model(tmp_path)


def test_an_interrupted_conversion_starts_again(tmp_path, speak):
    (tmp_path / WEIGHTS).write_bytes(b"cut")
    (tmp_path / f".0.{LOWER}").write_bytes(b"draft")
    fresh, usual = (open_model(folder) for folder in (tmp_path, None))
    assert np.array_equal(*(model.listen(speak("yes")) for model in (fresh, usual)))
    assert not (tmp_path / f".0.{LOWER}").exists()
    (tmp_path / WEIGHTS).unlink()


def test_a_piece_has_one_prior_at_every_frame_and_none_if_it_was_just_said(speak):
    model = open_model(None)
    frames, decoder, pieces = model.listen(speak("two two")), Transducer(model.card), model.card.pieces
    start = decoder.start()
    decoder.weigh(frames, [(0, start)], 1)
    after = History(start.state, pieces.index(" two"))
    first, later = (
        dict(zip(one.pieces, one.priors, strict=True))
        for frame in (1, 5)
        for one in decoder.weigh(frames, [(frame, after)], len(pieces))
    )
    assert first == later
    assert first.pop(after.piece) == 0
    assert 0.9 < np.exp(list(first.values())).sum() < 1.01


def test_weighing_upcoming_paths_early_finds_the_same_sentence_with_fewer_questions(speak):
    model = open_model(None)
    frames = model.listen(speak("can I get a large mocha with soy milk"))
    graph = Graph(OpenLanguage(), None, model.card.pieces, language_of("en"))

    def found(is_early):
        decoder = Mock(wraps=Transducer(model.card))
        reader = TransducerReader(decoder, frames, 32)
        choices = reader.choices
        reader.choices = lambda frame, after, upcoming: choices(frame, after, upcoming if is_early else ())
        return search(graph, reader, OPEN)[0], decoder.weigh.call_count

    (early, few), (plain, many) = found(True), found(False)
    assert early.text == plain.text and "soy milk" in early.text
    assert early.score == pytest.approx(plain.score, abs=0.3)
    assert few < many


def test_the_converted_model_agrees_with_transformers(speak):
    """Opt in by installing torch, transformers and librosa."""
    transformers = pytest.importorskip("transformers")
    pinned, audio = store.pinned_model(), speak("can I get a large latte")
    load = {"pretrained_model_name_or_path": pinned.repository, "revision": pinned.revision}
    inputs = transformers.AutoFeatureExtractor.from_pretrained(**load)(
        audio, sampling_rate=16_000, return_tensors="pt"
    )
    theirs, ours = transformers.ParakeetForTDT.from_pretrained(**load).requires_grad_(False), open_model(None)
    frames, decoder = ours.listen(audio), Transducer(ours.card)
    output = theirs(**inputs, decoder_input_ids=inputs.attention_mask.new_full((1, 1), 8192).long())
    encoded = output.pooler_output[0, : len(frames)].numpy()
    assert np.linalg.norm(frames - encoded) < 0.2 * np.linalg.norm(encoded)
    for frame, logits in enumerate(output.logits[0, :6].reshape(6, -1)):
        (choices,) = decoder.weigh(encoded, [(frame, decoder.start())], 1)
        likeliest = np.exp(max(choices.blank, *choices.log_probs))
        assert likeliest == pytest.approx(float(logits[:-5].softmax(0).max()), abs=0.1)
        assert np.exp(choices.durations[0][0]) == pytest.approx(float(logits[-5:].softmax(0).max()), abs=0.1)

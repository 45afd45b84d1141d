"""The neural searches, on probabilities written for the test."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtslu.domain.languages import language_of
from rtslu.domain.load import grammar_from_text, load_grammar
from rtslu.domain.ngram import estimate_trigram
from rtslu.recognize.engine import Setup
from rtslu.recognize.neural.acoustic import ModelCard
from rtslu.recognize.neural.beam import BLANK, Beam, Choices, search, search_together
from rtslu.recognize.neural.graph import Graph
from rtslu.recognize.neural.languages import Lists, OpenLanguage, TrigramLanguage
from rtslu.recognize.neural.searches import Searches
from rtslu.recognize.neural.spellings import other_spellings

GRAMMAR = grammar_from_text("""
intents:
  go: {data: [{sentences: ["go to {room} [please]", "go to doctor lee"]}]}
  plan: {data: [{sentences: ["go at {time}", "go on the {ordinal}"]}]}
  call: {data: [{sentences: ["call {digits}"]}]}
lists: {room: {range: {from: -9, to: 2000}}}
""")
WORDS = (
    " go",
    " to",
    " at",
    " on",
    " the",
    " call",
    " please",
    " dr",
    " lee",
    " pm",
    "th",
    "ple",
    "ase",
    "-",
)
PIECES = (*WORDS, *"0123456789 .,:", " -")
SEARCHES = Searches(Setup(GRAMMAR, estimate_trigram(GRAMMAR)), ModelCard("test", PIECES, 80, ("en",)))


def heard(written):
    """By each search, of a model that is sure of this very text."""
    pieces = []
    while written:
        pieces += [PIECES.index(max((one for one in PIECES if written.startswith(one)), key=len)), -1]
        written = written.removeprefix(PIECES[pieces[-2]])
    frames = np.full((len(pieces), len(PIECES) + 1), -100, np.float32)
    frames[range(len(pieces)), pieces] = 0
    found = SEARCHES.recognize(np.zeros(16_000, np.float32), frames, {})
    return [[one.text for one in recognition.hypotheses] for recognition in found]


@given(st.integers(-9, 2000), st.sampled_from(["", ".", ", please."]))
def test_a_number_in_figures_is_heard_as_that_number_alone(number, ending):
    by_grammar, *_ = heard(f" go to {number}{ending}")
    said = {" ".join(words) for words in GRAMMAR.language.tokenize(str(number))[0].readings}
    assert by_grammar and {one.removeprefix("go to ").removesuffix(" please") for one in by_grammar} <= said


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (" go at 4.30 pm.", "go at four thirty p m"),
        (" go at 4:05 pm", "go at four oh five p m"),
        (" go to 12-please", "go to twelve please"),
        (" go on the 5th.", "go on the fifth"),
        (" call 4125551", "call four one two five five five one"),
        (" go to dr. lee", "go to doctor lee"),
    ],
)
def test_written_forms_fit_the_words_of_the_grammar(written, said):
    by_grammar, _, freely = heard(written)
    assert by_grammar[0].replace("pm", "p m") == said
    assert freely[0].replace("pm", "p m").replace("dr", "doctor") == said


def test_letters_after_a_figure_do_not_crowd_the_sentence_out_of_the_search():
    written = [" go", " to", " ", "1", "2", *["ase"] * 6]
    frames = np.full((2 * len(written), len(PIECES) + 1), -100, np.float32)
    frames[range(0, len(frames), 2), [PIECES.index(one) for one in written]] = 0
    frames[1::2, -1], frames[10::2, -1] = 0, -8
    by_grammar, *_ = SEARCHES.recognize(np.zeros(16_000, np.float32), frames, {})
    assert by_grammar.hypotheses[0].text == "go to twelve"


def test_a_number_that_the_grammar_lacks_is_not_cut_down_to_one_that_it_has():
    assert heard(" go to 20000")[0] == []


class RandomTransducer:
    """Its probabilities depend on the frame and on the pieces so far."""

    frames, repeats, pieces = 3, False, (" a", "b")

    def __init__(self, seed):
        self.seed = seed

    def after(self, frame, said):
        random = np.random.default_rng([self.seed, frame, len(said), *said])
        (*pieces, blank), durations = (np.log(random.dirichlet([9] * count)).tolist() for count in (3, 2))
        order = np.argsort(pieces)[::-1].tolist()
        lasting = sorted(zip(durations, (1, 2), strict=True), reverse=True)
        return Choices(frame, said, [pieces[one] for one in order], order, [0, 0], blank, lasting)

    def choices(self, frame, after, upcoming):
        said = [(*move.choices.history, move.piece) if move else () for move in after]
        return [self.after(frame, tuple(one for one in pieces if one != BLANK)) for pieces in said]

    def totals(self, frame=0, said=()):
        if frame >= self.frames:
            return {"".join(self.pieces[one] for one in said).strip(): 1.0}
        totals, choices = defaultdict(float), self.after(frame, said)
        longer = [(*said, piece) for piece in choices.pieces]
        for log_prob, pieces in zip((*choices.log_probs, choices.blank), (*longer, said), strict=True):
            for chance, duration in choices.durations:
                for text, rest in self.totals(frame + duration, pieces).items():
                    totals[text] += np.exp(log_prob + chance) * rest
        return totals


@given(st.integers(0, 10**6))
def test_a_wide_search_sums_every_alignment_of_a_transducer(seed):
    model = RandomTransducer(seed)
    graph = Graph(OpenLanguage(), None, model.pieces, language_of("en"))
    found = {path.text: path for path in search(graph, model, Beam(1000, 1000, free_depth=1000))}
    for text in ("", "a", "ab", "a a", "abb"):
        assert np.exp(found[text].acoustic) == pytest.approx(model.totals()[text])


@given(
    st.integers(0, 10**6), st.lists(st.tuples(st.integers(1, 6), st.floats(0.5, 6)), min_size=2, max_size=3)
)
def test_searches_in_step_find_what_each_finds_alone_with_one_question_a_frame(seed, sizes):
    model, asked = RandomTransducer(seed), []
    graph = Graph(OpenLanguage(), None, model.pieces, language_of("en"))
    wanted = [(graph, Beam(width, depth, free_depth=depth)) for width, depth in sizes]
    alone = [search(graph, model, beam) for _, beam in wanted]
    answer = model.choices
    model.choices = lambda frame, *paths: asked.append(frame) or answer(frame, *paths)
    assert search_together(wanted, model) == alone
    assert asked == sorted(set(asked))


def test_a_long_piece_is_read_as_spelt_letters_in_a_bounded_number_of_ways():
    grammar = load_grammar("car-rental")
    lists = Lists(grammar, other_spellings(grammar.vocabulary, grammar.domain))
    language = TrigramLanguage(grammar, estimate_trigram(grammar), lists)
    graph = Graph(language, lists, [" information"], grammar.language)
    assert 0 < sum(len(graph.step(node, 0)) for node, _, _ in graph.start()) < 500

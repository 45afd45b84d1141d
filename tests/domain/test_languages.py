import json
from datetime import UTC, date, datetime
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtslu.domain.load import grammar_from_text, load_grammar
from rtslu.domain.ngram import estimate_trigram
from rtslu.domain.spanish.language import LANGUAGE
from rtslu.domain.spanish.numbers import say_ordinal
from rtslu.domain.spanish.times import MONTHS
from rtslu.recognize.engine import Setup
from rtslu.recognize.whisper.engine import WhisperEngine
from rtslu.recognize.whisper.store import ensure_whisper

NOW = datetime(2027, 3, 1, 10, tzinfo=UTC)  # A Monday.
SENTENCES = ", ".join(f'"{name} {{{name}}}"' for name in LANGUAGE.lists)
GRAMMAR = grammar_from_text(
    f"{{language: es-MX, intents: {{say: {{data: [{{sentences: [{SENTENCES}]}}]}}}}}}"
)


def value(name, text):
    tokens = LANGUAGE.tokenize(text)
    return next(
        (one.meaning.value for one in GRAMMAR.spans(tokens, NOW) if one[:3] == (0, len(tokens), name)), None
    )


@given(st.integers(-999_999, 999_999_999) | st.integers(0, 99_999).map(lambda n: n / 100))
def test_spanish_numbers(number):
    assert value("number", " ".join(LANGUAGE.say_number(number)[0])) == number
    assert value("number", str(number).replace(".", ",")) == number


@given(
    st.integers(1, 99),
    st.text("0123456789", min_size=1, max_size=9),
    st.dates(date(1901, 1, 1), date(2099, 1, 1)),
    st.times(),
)
def test_spanish_ordinals_digits_dates_and_times(rank, digits, day, time):
    assert {value("ordinal", " ".join(phrase)) for phrase in say_ordinal(rank)} == {rank}
    assert value("digits", digits) == digits
    assert value("date", f"el {day.day} de {MONTHS[day.month - 1]} de {day.year}") == day.isoformat()
    part = " a m" if 1 <= time.hour < 12 else " p m" * (time.hour == 12)
    assert value("time", f"{time.hour}:{time.minute:02}{part}") == f"{time:%H:%M}"


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        ("number", "1.500", 1500),
        ("number", "dos y medio", 2.5),
        ("letters", "uve doble hache a", "WHA"),
        ("date", "el 30 de febrero", None),
        ("date", "el próximo lunes", "2027-03-08"),
        ("date", "pasado mañana", "2027-03-03"),
        ("time", "una menos diez de la tarde", "12:50"),
        ("time", "nueve y media", "21:30"),
        ("time", "doce de la noche", "00:00"),
        ("duration", "una hora y media", 5400),
        ("duration", "dos minutos y treinta y cinco segundos", 155),
        ("duration", "tres cuartos de hora", 2700),
    ],
)
def test_spanish_values(name, text, wanted):
    assert value(name, text) == wanted


def test_japanese_trains_and_parses_but_is_never_heard_as_english(run_rtslu, tmp_path, wav):
    lines = [
        {"text": text.format(city), "frames": [{"intent": intent, "slots": {"city": city}}]}
        for city, (intent, text) in product(
            ("東京", "大阪", "京都", "名古屋", "札幌", "福岡", "広島", "仙台", "神戸", "横浜"),
            [
                ("weather", "{}の天気を教えて"),
                ("weather", "明日の{}の天気は"),
                ("go", "{}まで行きたいです"),
                ("go", "{}への行き方"),
            ],
        )
    ]
    (tmp_path / "corpus.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    run_rtslu("train", tmp_path / "corpus.jsonl", "--out", tmp_path / "model")
    (frame,) = json.loads(run_rtslu("parse", tmp_path / "model", "長崎の天気を教えて").stdout)["frames"]
    assert (frame["intent"], frame["slots"]) == ("weather", {"city": "長崎"})
    done = run_rtslu("understand", tmp_path / "model", wav("hello"), "--engine", "light")
    assert done.returncode == 2 and "does not speak" in done.stderr


def test_whisper_hears_spanish(run_rtslu, wav, speak):
    clips = (
        wav(speak("¿Cuánto cuesta un billete a Barcelona?", "espeak:es")),
        wav(speak("Hoy hace muy buen tiempo", "espeak:es")),
    )
    done = run_rtslu("understand", "trenes", *clips, "--whisper-model", "base")
    heard, other = map(json.loads, done.stdout.splitlines())
    assert heard["frames"][0]["slots"] == {"destination": "Barcelona"} and heard["chosen"].startswith(
        "whisper/"
    )
    assert other["status"] == "rejected"
    assert "does not speak" in run_rtslu("understand", "trenes", clips[0], "--engine", "neural").stderr


def test_whisper_drops_a_suggestion_that_it_finds_far_less_likely(speak, monkeypatch):
    def suggestions(_encoded, _best, score):
        return [("quiero ir a vigo", score - 1), ("quiero ir a leon", score - 12)]

    engine, grammar = WhisperEngine(ensure_whisper("base")), load_grammar("trenes")
    engine.configure(Setup(grammar, estimate_trigram(grammar)))
    monkeypatch.setattr(engine, "_suggestions", suggestions)
    engine.feed(speak("Quiero viajar a Palencia", "espeak:es"))
    texts = [one.text for one in engine.recognize()[0].hypotheses]
    assert "quiero ir a vigo" in texts and "quiero ir a leon" not in texts

"""Turn taking with the real engines, on synthetic speech that comes as fast as it is read."""

import asyncio
import gc

import numpy as np
import pytest

import rtslu
from rtslu.domain.load import grammar_from_text
from rtslu.frames import describe_frames
from rtslu.hypotheses import engine_of
from rtslu.pipeline.background import Background
from rtslu.pipeline.closing import silence_needed_ms
from rtslu.pipeline.events import Answer
from rtslu.pipeline.supervisor import Take
from rtslu.select.interpreter import untrained_interpreter
from scripts.speech import noise, voices

ORDER, LATTE = "can I get a large latte", 'orderDrink size="large" drink="latte"'
KITCHEN = 'goTo place="kitchen"'


class Script:
    """An audio source. Between its sounds, it may call the listener."""

    name, live = "script", False

    def __init__(self, steps):
        self.steps, self.listener = steps, None

    async def chunks(self):
        for step in self.steps:
            if callable(step):
                await step(self.listener)
            else:
                yield step if isinstance(step, rtslu.Chunk) else rtslu.Chunk(step.astype(np.float32))


def results_of(domain, *steps, **options):
    async def run():
        source = Script(steps)
        async with rtslu.Listener(domain, source, rtslu.Options(**options)) as source.listener:
            return [result async for result in source.listener.results()]

    return asyncio.run(run())


def heard(domain, *steps, **options):
    return [describe_frames(one.frames) or one.reason for one in results_of(domain, *steps, **options)]


def commands(domain, *steps, **options):
    return [describe_frames(one.frames) for one in results_of(domain, *steps, **options) if one.frames]


def test_a_pause_in_an_unfinished_sentence_does_not_end_the_turn(say):
    turns = say("can I get a,", 1.2, "large latte"), say("show me the menu", 0.6, ORDER, after=0)
    assert heard("coffee", *turns) == [LATTE, "showMenu", LATTE]


@pytest.mark.parametrize("engine", ["light", "neural"])
def test_one_turn_never_colours_the_next(say, engine):
    order = np.resize(say(ORDER), 512 * 125)
    shout = np.resize(1.9 * say("how much is a brownie", voice="john"), 512 * 125)
    first, _, again = results_of("coffee", order, shout, order, engine=engine)
    assert describe_frames(first.frames) == describe_frames(again.frames) == LATTE
    assert again.confidence == pytest.approx(first.confidence, abs=0.03)


def test_a_budget_limits_the_wait_for_engines_but_not_for_the_user(say):
    (result,) = results_of("coffee", say("can I get a,", 0.5, "large latte"), budget_ms=0)
    assert "neural/grammar" in result.late


def test_a_turn_lets_go_of_its_audio_without_the_cycle_collector(say):
    held = []

    async def count(_listener):
        held.append(sum(type(one) is Take for one in gc.get_objects()))

    gc.collect()
    gc.disable()
    try:
        heard("coffee", count, *[say("can I get a,", 0.3, "large latte")] * 6, count)
    finally:
        gc.enable()
    assert held[1] - held[0] <= 2  # The last one, for each engine.


def test_speech_that_never_ends_is_too_long(say):
    assert heard("coffee", say(*[ORDER] * 22), engine="light")[0] == "too-long"


def test_beside_a_loud_motor_a_longer_pause_does_not_cut_an_order_short(speak):
    parts = speak(ORDER, pad=0), voices.silence(0.6), speak("with soy milk", pad=0)
    said = np.concatenate([voices.silence(3), *parts, voices.silence(2)])
    assert commands("coffee", noise.mix(said, noise.motor(10), 9)) == [f'{LATTE} milk="soy milk"']


def test_beside_a_loud_motor_quiet_words_that_the_vad_missed_still_count(speak):
    parts = 0.3 * speak("can I get a large", pad=0), speak("latte with soy milk", pad=0)
    said = np.concatenate([voices.silence(6), *parts, voices.silence(3)])
    (result,) = results_of("coffee", noise.mix(said, noise.motor(20), 9))
    assert result.speech[0] > 6.6 and describe_frames(result.frames) == f'{LATTE} milk="soy milk"'


def test_a_lone_stop_is_heard_beside_a_motor_that_has_run_for_a_while(speak):
    stops = [
        one for voice in voices.PIPER_VOICES for one in (voices.silence(20), speak("stop", voice, pad=1))
    ]
    assert commands("robot", noise.mix(np.concatenate(stops), noise.motor(70), 8)) == ["stop"] * 3


def test_commands_are_heard_over_babble_that_never_stops(say):
    speech = say(4, ORDER, 6, "show me the menu", 25, ORDER, 3)
    assert commands("coffee", noise.mix(speech, noise.babble(50), 13)) == [LATTE, "showMenu", LATTE]


@pytest.mark.parametrize(("voice_db", "is_held"), [(-24, True), (-8, False)])
def test_a_voice_that_barely_stands_out_keeps_the_floor_through_a_quiet_second(voice_db, is_held):
    crowd = Background()
    crowd.establish([-30.0] * 200)
    assert not crowd.is_foreground(True, -30)
    counted = [crowd.is_foreground(True, level) for level in [voice_db] * 10 + [-30] * 60]
    assert all(counted[:15]) and counted[41] == is_held and not counted[-1]


@pytest.mark.parametrize(("voice_db", "is_held"), [(-24, True), (-8, False)])
def test_words_that_run_on_hold_the_floor_for_a_faint_voice_but_not_for_ever(voice_db, is_held):
    crowd = Background()
    crowd.establish([-30.0] * 200)
    for level in [voice_db] * 10 + [-30] * 45:
        crowd.is_foreground(True, level)
    counted = [(crowd.hold(), crowd.is_foreground(True, -30)) for _ in range(100)]
    assert counted[0] == (is_held, is_held) and counted[-1] == (False, False)


def test_a_live_turn_with_a_pause_is_understood_as_its_recording_is(say):
    audio = say("can I get a large,", 0.5, "latte with soy milk")
    blocks = np.array_split(audio, len(audio) // 512)
    paced = (step for block in blocks for step in (lambda _: asyncio.sleep(0.03), block))
    assert heard("coffee", *paced) == heard("coffee", audio) == [f'{LATTE} milk="soy milk"']


def test_noise_and_other_speech_give_no_command(say):
    sounds = [noise.NOISES[name](6, 0) for name in ("pink", "motor", "babble")]
    talk = [
        say(text)
        for text in ("the bus stop is over there", "don't stop", "my kitchen is a mess", "store it there")
    ]
    assert commands("robot", *talk, *sounds) == []


def test_a_turn_with_a_hole_is_rejected(say):
    audio = say(ORDER)
    assert heard("coffee", audio[:16_000], rtslu.Chunk(audio[17_000:], gap=True), audio) == [
        "audio-gap",
        LATTE,
    ]


def test_the_wake_phrase_works_in_one_breath_or_two(say):
    turns = (
        "go to the kitchen",
        "hey Marvin go to the kitchen",
        "hey Marvin",
        "follow me",
        "turn around",
        "stop",
    )
    assert commands("robot", *map(say, turns), wake_phrase="Hey Marvin") == [KITCHEN, "follow", "stop"]


def test_push_to_talk_holds_the_turn_but_not_an_urgent_command(say):
    async def done(listener):
        await listener.done()
        while listener.status().talking:
            await asyncio.sleep(0.01)

    steps = say("follow me"), rtslu.Listener.talk, say("go to the,", 2.5, "kitchen"), done, say("stop")
    assert heard("robot", *steps, rtslu.Listener.talk, done, push_to_talk=True) == [
        KITCHEN,
        "stop",
        "no-speech",
    ]


def test_a_voice_further_off_is_ignored(say):
    assert heard("coffee", 0.05 * say("show me the menu"), say(ORDER), min_level_db=-30) == [LATTE]


def test_urgent_commands_fire_in_mid_turn_but_not_past_mute(say):
    async def mute(listener):
        await listener.set(mute=True)

    over_motor = noise.mix(say("stop"), noise.motor(5), 10)
    long_turn = say("go to the kitchen and then stop you are going to hit the table")
    results = results_of(
        "robot", long_turn, say("stop stop stop"), say("no wait stop"), over_motor, mute, say("stop")
    )
    assert [describe_frames(one.frames) for one in results] == ["stop"] * 4
    assert results[0].speech[1] < len(long_turn) / 16_000 - 2.5


def test_the_echo_after_a_mute_is_not_heard(say):
    async def blink(listener):
        await listener.set(mute=True)
        await listener.set(mute=False)

    echo = np.concatenate([voices.speak("halt", pad=0), voices.silence(2)])
    assert heard("robot", blink, echo, say("follow me"), echo_tail_ms=1000) == ["follow"]


@pytest.mark.parametrize(
    ("text", "hesitated", "wanted"),
    [
        ("a latte", False, 448),
        ("a large latte", False, 448),
        ("a large latte with milk", False, 256),
        ("a large latte with milk", True, 448),
        ("one large latte", False, 320),
        ("a large latte with milk and sugar", False, 0),
        ("call four one two", False, 896),
    ],
)
def test_the_wait_depends_on_what_may_follow(text, hesitated, wanted):
    grammar = grammar_from_text("""
        intents:
          a: {data: [{sentences: ["a [{size}] {drink} [with {milk} [and {sugar}]]", "call {digits}"]}]}
          b: {data: [{sentences: ["one {size} {drink} [with {milk}]"]}]}
        lists: {size: {values: large}, drink: {values: latte}, milk: {values: milk}, sugar: {values: sugar}}
    """)
    result = untrained_interpreter(grammar).parse(text)
    assert silence_needed_ms(grammar, result, hesitated) == wanted
    assert silence_needed_ms(grammar, result, hesitated, is_drowned=True) == (wanted and max(wanted, 704))


def test_the_light_engine_is_asked_only_about_a_doubtful_turn(say):
    source = Script([say(ORDER), *(noise.mix(say(ORDER), noise.pink(5), level) for level in (4, 2, 0, -2))])

    async def run():
        async with rtslu.Listener("coffee", source, rtslu.Options()) as listener:
            return [one async for one in listener.events() if isinstance(one, Answer)]

    clear, *noisy = ({engine_of(one.name) for one in answer.recognitions} for answer in asyncio.run(run()))
    assert clear == {"neural"} and {"light", "neural"} in noisy


@pytest.mark.parametrize(("least_ms", "wanted"), [(0, "order"), (640, 'order milk="soy milk"')])
def test_a_domain_can_ask_for_a_longer_silence(say, tmp_path, least_ms, wanted):
    (domain := tmp_path / "domain.yaml").write_text(f"""
        intents: {{order: {{data: [{{sentences: ["can I get a latte [with {{milk}}]"]}}]}}}}
        lists: {{milk: {{values: [soy milk]}}}}
        rtslu: {{intents: {{order: {{min_silence_ms: {least_ms}}}}}}}
    """)
    assert commands(domain, say("can I get a latte", 0.56, "with soy milk"))[0] == wanted

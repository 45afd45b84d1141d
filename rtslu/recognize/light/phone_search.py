"""The search that knows no domain: any sound after any other. Its score verifies the other searches."""

from pocketsphinx import FsgModel

from rtslu.domain.english.sounds import SPEECH_SOUNDS
from rtslu.recognize.light.decoder import NATS_PER_UNIT, SILENCE, Entry, ModelFiles, Stream, Vocabulary

_SOUND_COST = 10.0  # Nats. Without it the path would change its sound in every frame that it could.


def phone_loop(files: ModelFiles) -> Stream:
    vocabulary = Vocabulary()
    names = [vocabulary.add(Entry((), sound=sound), (sound,))[0] for sound in SPEECH_SOUNDS]
    stream = Stream(vocabulary, {"fsgusefiller": False, "beam": 1e-20, "pbeam": 1e-20, "wbeam": 1e-10}, files)
    model = FsgModel("sounds", stream.decoder.logmath, 1.0, 1)
    model.set_start_state(0)
    model.set_final_state(0)
    for name in names:
        model.trans_add(0, 0, round(-_SOUND_COST / NATS_PER_UNIT), model.word_add(name))
    model.add_silence(SILENCE, 0, 0.5)
    stream.decoder.add_fsg("sounds", model)
    stream.decoder.activate_search("sounds")
    return stream

import json
import resource
import uuid
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np

from rtslu.corpus import read_corpus
from rtslu.frames import Result
from rtslu.pipeline.events import Answer
from rtslu.serve.recording.recorder import Recorder
from scripts.rig.waiting import wait_until


def record(folder, count, max_mb=100, age_days=0):
    """Turns of about 30 kB."""
    with Recorder(folder, max_mb, 30) as recorder:
        for seed in range(count):
            result = Result(status="rejected", reason="out-of-domain")
            result = replace(result, time=datetime.now(UTC) - timedelta(age_days))
            recorder.watch(
                Answer(result, result, np.random.default_rng(seed).uniform(-0.5, 0.5, 16_000).astype("f"))
            )
    return list(read_corpus(folder))


def is_whole(folder):
    return {one.audio for one in read_corpus(folder)} == set((folder / "audio").iterdir())


def test_turns_are_kept_privately_as_a_corpus_without_labels(listen, client, say, tmp_path, run_rtslu):
    folder = tmp_path / "turns"
    site = listen("coffee", "--record", folder)
    client.request("set", {"context": {"till": 2}})
    site.feed(np.concatenate([say("can I get a large latte"), say("what a lovely morning")]))
    wait_until(lambda: len(list((folder / "audio").glob("[!.]*"))) == 2, "two turns")
    site.kill()
    order, talk = read_corpus(folder)
    assert order.id == client.messages["result"][0]["id"] and order.context == {"till": 2}
    assert order.result["frames"] and "neural/open" in order.nbest and not talk.result["frames"]
    assert {order.text, order.frames, talk.text, talk.frames} == {None}
    assert not any(path.stat().st_mode & 0o077 for path in (folder, *folder.rglob("*")))
    assert (
        "no line has `frames`"
        in run_rtslu("train", folder, "--domain", "coffee", "--out", tmp_path / "model").stderr
    )
    assert json.loads(run_rtslu("select", "coffee", folder, "--count", 1).stdout)["id"] == order.id


def test_old_and_surplus_turns_go_but_labelled_ones_stay(tmp_path):
    old = record(tmp_path, 4, age_days=20)
    lines = [json.loads(line) for line in (tmp_path / "corpus.jsonl").read_text().splitlines()]
    aged = [line | {"time": "2020-01-01T00:00:00Z"} for line in lines]
    aged[0] |= {"frames": [], "note": "mine"}
    (tmp_path / "corpus.jsonl").write_text("\n".join(map(json.dumps, aged[:3] + lines[3:])))
    (tmp_path / "queue.jsonl").write_text(json.dumps(lines[1] | {"text": "hello"}))
    assert [one.id for one in record(tmp_path, 0)] == [old[0].id, old[1].id, old[3].id]
    kept = record(tmp_path, 20, max_mb=0.2)
    assert [one.id for one in kept[:2]] == [old[0].id, old[1].id] and 6 <= len(kept) <= 8
    assert is_whole(tmp_path) and '"note": "mine"' in (tmp_path / "corpus.jsonl").read_text()


def test_a_kill_at_any_point_loses_no_earlier_turn(tmp_path):
    first, _ = record(tmp_path, 2)
    first.audio.rename(first.audio.with_name(f".{first.audio.name}"))
    (tmp_path / "audio" / f".{uuid.uuid4()}.flac").write_bytes(b"half")
    with (tmp_path / "corpus.jsonl").open("a") as file:
        file.write('{"id": "torn", "context": {}')
    assert len(record(tmp_path, 1)) == 3 and is_whole(tmp_path)


def test_a_full_disk_loses_only_the_turn_that_does_not_fit(listen, client, say, tmp_path):
    folder = tmp_path / "turns"
    record(folder, 2)
    with (folder / "corpus.jsonl").open("a") as file:
        file.write("\n" * 200_000)
    site, size = (
        listen("coffee", "--engine", "light", "--record", folder),
        (folder / "corpus.jsonl").stat().st_size,
    )
    for limit, count in ((size + 100, 1), (resource.RLIM_INFINITY, 2)):
        resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
        site.feed(say("can I get a large latte"))
        client.wait_for("result", count)
        wait_until(lambda: "not being recorded" in site.log, "the warning")
    site.finish()
    assert len(list(read_corpus(folder))) == 3 and is_whole(folder)

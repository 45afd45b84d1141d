import errno
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from rtslu.cli.main import run
from scripts.speech import noise, voices


def lines(done):
    assert "Traceback" not in done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_one_bad_file_does_not_lose_the_others(run_rtslu, wav, tmp_path):
    good = wav("two flat whites to go", "order.flac", rate=8000)
    bad = {"empty.wav": b"", "text.wav": b"not audio", "cut.wav": wav("a latte").read_bytes()[:9000]}
    for name, content in bad.items():
        (tmp_path / name).write_bytes(content)
    names = ["missing.wav", *bad]
    others = wav(voices.silence(1)), wav(noise.pink(3)), wav(" ".join(["can I get a latte"] * 25))
    done = run_rtslu("understand", "coffee", *names, good, *others, cwd=tmp_path)
    results = lines(done)
    assert done.returncode == 2
    assert all(name in result["message"] for name, result in zip(names, results, strict=False))
    assert results[4]["frames"][0]["slots"] == {"count": 2, "drink": "flat white", "service": "takeaway"}
    assert [result["reason"] for result in results[5:]] == ["no-speech", "no-speech", "too-long"]


def test_parse_takes_text_and_corpus_lines(run_rtslu):
    nbest = json.dumps({"text": "a tea", "nbest": {"mine": [["yes", -1]]}, "context": {"ask": "confirm"}})
    done = run_rtslu(
        "parse", "coffee", "--explain", input=f"\ufeffA large latte!\r\n\r\n{nbest}\n{{oops\nhello\n"
    )
    results = lines(done)
    assert [result["status"] for result in results] == [
        "understood",
        "rejected",
        "understood",
        "error",
        "rejected",
    ]
    assert len(results[0]["explanation"]["candidates"]) == 6 and results[0]["explanation"]["why"]
    assert results[2]["frames"][0]["intent"] == "confirm"
    assert "stdin:4" in results[3]["message"] and done.returncode == 2


def test_a_low_confidence_rejection_offers_alternatives(run_rtslu):
    (result,) = lines(run_rtslu("parse", "coffee", "a large latte", "--min-confidence", 1))
    assert (result["reason"], result["frames"]) == ("low-confidence", [])
    assert result["alternatives"][0]["frames"][0]["intent"] == "orderDrink"


def test_init_starts_a_domain_that_checks_and_evaluates(run_rtslu, tmp_path):
    assert run_rtslu("init", cwd=tmp_path).returncode == 0
    assert len(lines(run_rtslu("check", "domain.yaml", cwd=tmp_path))) == 10
    assert lines(run_rtslu("eval", "domain.yaml", "domain.test.jsonl", cwd=tmp_path))[0]["exact"] == 1
    assert run_rtslu("init", cwd=tmp_path).returncode == 2


def test_onnx_runtime_keeps_no_telemetry(run_rtslu, wav, tmp_path, monkeypatch):
    clip, home = wav("a latte"), tmp_path / "home"
    home.mkdir()
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    env = {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
    assert lines(run_rtslu("understand", "starter", clip, "--engine", "light", env=env))
    assert not list(home.rglob("*onnxruntime*"))


def test_eval_cuts_no_name_off_on_a_narrow_terminal(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "60")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert run(["eval", "starter", "grammars/starter.test.jsonl"]) == 0
    shown = capsys.readouterr().out
    assert "text+classifier" in shown and "…" not in shown


def test_a_domain_in_a_closed_folder_is_bad_input(monkeypatch, capsys):
    def stat(path, real=Path.stat, **options):  # Root could open any real folder.
        if "closed" in path.parts:
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return real(path, **options)

    monkeypatch.setattr(Path, "stat", stat)
    assert run(["check", "closed/domain.yaml"]) == 2
    assert "rtslu: closed: Permission denied" in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments",
    [
        ("listen",),
        ("listen", "nowhere.yaml"),
        ("listen", "coffee", "--input", "nothing.wav"),
        ("listen", "coffee", "--site", "a+b"),
        ("listen", "coffee", "--mqtt", "127.0.0.1"),
        ("listen", "coffee", "--budget-ms", "soon"),
        ("understand", "coffee"),
        ("parse", "coffee", "a", "--min-confidence", "7"),
        ("eval", "coffee", "nothing.jsonl"),
    ],
)
def test_bad_usage_exits_2_with_a_message(run_rtslu, arguments):
    done = run_rtslu(*arguments)
    assert (done.returncode, lines(done)) == (2, []) and done.stderr.startswith("rtslu: ")


def test_scripts_run_plays_its_sample_when_there_is_no_microphone(absent_microphone, monkeypatch):
    from scripts.rig.mosquitto import free_port

    monkeypatch.setenv("RTSLU_BROKER_PORT", str(free_port()))
    done = subprocess.run(["scripts/run"], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert "No microphone" in done.stderr
    assert [result["status"] for result in lines(done)] == ["understood", "rejected", "understood"]


def test_the_wheel_runs_the_examples_outside_the_checkout(tmp_path, wav):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path)
    code = "import rtslu.storage as s, rtslu.cli.main as m, sys; print(s.MODELS, file=sys.stderr); m.main()"
    command = [
        sys.executable,
        "-c",
        code,
        "understand",
        "robot",
        wav("go to the kitchen"),
        "--engine",
        "light",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert Path(done.stderr.splitlines()[0]) == tmp_path / "rtslu" / "models"
    assert lines(done)[0]["frames"][0]["slots"] == {"place": "kitchen"}

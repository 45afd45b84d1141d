import subprocess
from pathlib import Path

import pytest

from rtslu.errors import RtsluError
from rtslu.serve.settings import Settings, read_settings
from scripts.rig.waiting import wait_until


def test_flags_outrank_variables_which_outrank_the_file(tmp_path):
    file = tmp_path / "rtslu.toml"
    file.write_bytes(
        b'\xef\xbb\xbfsite = "a"\r\nbudget-ms = 1\r\nengine = "light"\r\nmodel_dir = "model"\r\n'
    )
    settings = read_settings({"site": "c"}, {"RTSLU_SITE": "b", "RTSLU_BUDGET_MS": "2"}, file)
    assert (settings.site, settings.budget_ms, settings.engine) == ("c", 2, "light")
    assert settings.model_dir == tmp_path / "model"


def test_paths_count_from_the_file_but_names_stay_names(tmp_path):
    def read(domain, source):
        (tmp_path / "rtslu.toml").write_text(f'domain = "{domain}"\ninput = "{source}"')
        settings = read_settings({}, {}, tmp_path / "rtslu.toml")
        return settings.domain, settings.input

    (tmp_path / "own.wav").touch()
    assert read("missing.yaml", "own.wav") == (str(tmp_path / "missing.yaml"), str(tmp_path / "own.wav"))
    assert read("coffee", "USB Audio") == ("coffee", "USB Audio")


@pytest.mark.parametrize(
    ("text", "variables", "message"),
    [
        ("budjet_ms = 1", {}, "rtslu.toml: `budjet_ms`.*budget_ms"),
        ("", {"RTSLU_SIET": "a"}, "RTSLU_SIET.*site"),
        ("site = lobby", {}, "line 1"),
        ('site = "a/b"', {}, "without /"),
        ('site = "#"', {}, "without /"),
        ('mqtt = "mqtt://me:secret@127.0.0.1"', {}, "login"),
        ("min_confidence = 2", {}, "min_confidence"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, variables, message):
    (tmp_path / "rtslu.toml").write_text(text)
    with pytest.raises(RtsluError, match=message) as raised:
        read_settings({}, variables, tmp_path / "rtslu.toml")
    assert "secret" not in str(raised.value)


def test_the_shipped_file_loads_and_every_setting_is_documented():
    assert read_settings({}, {}, Path("deploy/rtslu.toml")).site == "lobby"
    page = Path("docs/settings.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in page] == []


def test_tls_with_a_client_certificate_and_a_password(start, mosquitto, tmp_path):
    def certificate(name):
        files = tmp_path / f"{name}.crt", tmp_path / f"{name}.key"
        request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"]
        options = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", files[0], "-keyout", files[1]]
        subprocess.run([*request, *options], check=True, capture_output=True)
        return files

    (server, server_key), (own, own_key) = certificate("broker"), certificate("kiosk")
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "passwords", "kiosk", "hunter2"], check=True)
    mosquitto.start(
        f"certfile {server}\nkeyfile {server_key}\ncafile {own}\nrequire_certificate true\n"
        f"password_file {tmp_path / 'passwords'}"
    )
    url, env = f"mqtts://127.0.0.1:{mosquitto.port}", {"RTSLU_MQTT_PASSWORD": "hunter2"}
    login = "--mqtt", url, "--mqtt-username", "kiosk", "--mqtt-cert", own, "--mqtt-key", own_key
    common = "coffee", "--input", "-", "--engine", "light", *login
    unverified = start(*common, env=env)
    wait_until(lambda: "CERTIFICATE_VERIFY_FAILED" in unverified.log, "the refusal")
    site = start(*common, "--mqtt-ca", server, env=env)
    wait_until(lambda: "listening" in site.log, "the start")
    assert "u'kiosk'" in mosquitto.log.read_text()
    assert "hunter2" not in f"{site.log}{unverified.log}{[one.cmdline() for one in site.family()]}"

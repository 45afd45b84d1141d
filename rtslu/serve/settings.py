"""The daemon's settings: flags, then RTSLU_* variables, then a TOML file. docs/settings.md lists them."""

import tomllib
from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, ValidationError

from rtslu.domain.formats.yaml_item import suggestion
from rtslu.domain.load import example_names
from rtslu.errors import RtsluError
from rtslu.pipeline.options import EngineChoice, Options
from rtslu.serve.address import LOOPBACK, Broker, check_site, split_url, tls_context

PREFIX = "RTSLU_"
Port = Annotated[int, Field(ge=1, le=65535)]


def _url(url: str) -> str:
    split_url(url)
    return url


class BrokerFlags(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    mqtt: str | None = Field(None, description="mqtt[s]://HOST:PORT. By default, an embedded broker.")
    mqtt_username: str | None = Field(None, description="The login at the broker.")
    mqtt_password_file: Path | None = Field(None, description="Holds the password; or RTSLU_MQTT_PASSWORD.")
    mqtt_ca: Path | None = Field(None, description="The authority for mqtts. By default, the system's.")
    mqtt_cert: Path | None = Field(None, description="A client certificate.")
    mqtt_key: Path | None = Field(None, description="The client certificate's key.")


class Flags(BrokerFlags):
    """The settings that may be given on the command line."""

    input: str | None = Field(None, description="A microphone, an audio file, or - for 16 kHz mono s16le.")
    site: str = Field("default", description="The name in the topics: rtslu/SITE/result.")
    engine: EngineChoice = Field("both", description="light needs no download.")
    budget_ms: int | None = Field(None, description="The longest wait for the engines. By default it adapts.")
    min_confidence: float | None = Field(None, description="Reject a turn below this; by default 0.5.")
    explain: bool = Field(False, description="Add every candidate to each result.")
    push_to_talk: bool = Field(False, description="Listen only between the actions talk and done.")
    wake_phrase: str | None = Field(None, description="A command must begin with this, or follow it.")
    min_level_db: float | None = Field(None, description="Ignore quieter speech, such as -35.")
    echo_tail_ms: int = Field(300, description="Stay deaf for this long after a mute.")
    lifetime_s: float = Field(5.0, description="A result older than this is dropped, not delivered.")
    allow_parse: bool = Field(False, description="Accept typed text over MQTT.")
    share_rejected_text: bool = Field(False, description="Publish and print the words of rejected turns.")
    model_dir: Path | None = Field(None, description="The neural model's folder.")
    lm: Path | None = Field(None, description="An ARPA or kenlm model for the open vocabulary.")
    broker_port: int = Field(1883, description="The embedded broker's port on 127.0.0.1.")
    metrics_port: int | None = Field(None, description="Serve Prometheus metrics on this port.")
    metrics_host: str = Field(LOOPBACK, description="The address for the metrics.")
    whisper_model: str = Field("small", description="tiny, base, small, medium, or a model's folder.")
    record: Path | None = Field(
        None, description="Keep every turn, with its audio, as a corpus in this folder."
    )
    record_max_mb: float = Field(2000, description="Beyond this, the oldest unlabelled turns go.")
    record_max_days: float = Field(30, description="Unlabelled turns older than this go.")
    console: int | None = Field(None, description="Serve the web console on this port.")
    console_host: str = Field(LOOPBACK, description="Any other address needs RTSLU_CONSOLE_TOKEN.")
    hermes: bool = Field(False, description="Also speak Hermes, for Rhasspy's apps.")
    remote: bool = Field(False, description="Send speech to `rtslu worker` through the broker.")
    remote_wait_ms: int = Field(1000, description="After this, the light engine answers alone.")


class Settings(Flags):
    domain: str | None = None
    mqtt_password: SecretStr | None = None
    mqtt: Annotated[str, AfterValidator(_url)] | None = None
    site: Annotated[str, AfterValidator(check_site)] = "default"
    budget_ms: int | None = Field(None, ge=0, le=60_000)
    min_confidence: float | None = Field(None, ge=0, le=1)
    min_level_db: float | None = Field(None, le=0)
    echo_tail_ms: int = Field(300, ge=0, le=10_000)
    lifetime_s: float = Field(5.0, gt=0, le=3600)
    broker_port: Port = 1883
    metrics_port: Port | None = None
    console: Port | None = None
    console_token: SecretStr | None = None
    record_max_mb: float = Field(2000, gt=0)
    record_max_days: float = Field(30, gt=0, le=36_500)
    remote_wait_ms: int = Field(1000, gt=0, le=8000)

    def options(self) -> Options:
        shared = {name: value for name, value in self if name in Options.__dataclass_fields__}
        shared["remote"] = self._remote_model() if self.remote else None
        return Options(**shared, lifetime=timedelta(seconds=self.lifetime_s))

    def broker(self) -> Broker | None:
        """None for the embedded one."""
        host, port, secure = split_url(self.mqtt) if self.mqtt else ("", 0, False)
        if not secure and (self.mqtt_ca or self.mqtt_cert or self.mqtt_key):
            raise RtsluError(
                "certificates are set, but the connection would be plain. Use --mqtt mqtts://HOST."
            )
        password = self._password()
        if not self.mqtt and (self.mqtt_username or password):
            raise RtsluError("a login is set, but the embedded broker has none. Name a broker with --mqtt.")
        if password and not self.mqtt_username:
            raise RtsluError("a password is set without a user. Add --mqtt-username.")
        tls = tls_context(self.mqtt_ca, self.mqtt_cert, self.mqtt_key) if secure else None
        return Broker(host, port, self.mqtt_username, password, tls) if self.mqtt else None

    def _remote_model(self) -> Callable[[], Any]:
        from rtslu.serve.remote.model import RemoteModel

        if not self.mqtt or self.engine in ("light", "whisper"):
            raise RtsluError(
                "--remote takes the neural engine to the workers' broker. Give --mqtt, and no --engine."
            )
        return partial(RemoteModel, self.broker, self.site, self.remote_wait_ms)

    def _password(self) -> str | None:
        if self.mqtt_password_file:
            return _read(self.mqtt_password_file).rstrip("\r\n")
        return self.mqtt_password.get_secret_value() if self.mqtt_password else None


def read_settings(flags: Mapping[str, Any], environment: Mapping[str, str], file: Path | None) -> Settings:
    variables = {
        name[len(PREFIX) :].lower(): text for name, text in environment.items() if name.startswith(PREFIX)
    }
    named = variables.pop("config", None)
    file = file or (Path(named) if named else None)
    given = {name: (value, f"{file}: `{name}`") for name, value in (_read_toml(file) if file else {}).items()}
    given |= {name: (text, PREFIX + name.upper()) for name, text in variables.items() if text}
    given |= {name: (value, "--" + name.replace("_", "-")) for name, value in flags.items()}
    try:
        return Settings(**{name: value for name, (value, _) in given.items()})
    except ValidationError as error:  # Its own message would quote the value, which may be a secret.
        first = error.errors()[0]
        name = str(first["loc"][0])
        problem = first["msg"].removeprefix("Value error, ") + "."
        if first["type"] == "extra_forbidden":
            problem = (
                f"no such setting.{suggestion(name, Settings.model_fields) or ' See `rtslu listen --help`.'}"
            )
        raise RtsluError(f"{given[name][1]}: {problem}") from None


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise RtsluError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    except UnicodeDecodeError:
        raise RtsluError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        table = {name.replace("-", "_"): value for name, value in tomllib.loads(_read(path)).items()}
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise RtsluError(f'{path}: not TOML: {error}. Write each setting as name = "value".') from None
    for name, value in table.items():  # Paths count from the file, wherever the daemon is started.
        if isinstance(value, str) and _is_path(name, value, path.parent):
            table[name] = str(path.parent / Path(value).expanduser())
    return table


def _is_path(name: str, value: str, folder: Path) -> bool:
    """Some settings take either a path or a name."""
    if name == "domain" and value not in example_names():
        return True
    if name in ("domain", "whisper_model"):
        return (folder / value).exists()
    if name == "input":
        return (folder / value).is_file()
    return name in Settings.model_fields and Settings.model_fields[name].annotation == Path | None

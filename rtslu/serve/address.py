"""Where a broker is, how to log in to it, and what a site's topics are called."""

import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit

from rtslu.domain.tree import is_topic_safe
from rtslu.errors import BrokerError

LOOPBACK = "127.0.0.1"
DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}
MAX_SITE_LENGTH = 100


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: ssl.SSLContext | None = None

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"


def split_url(url: str) -> tuple[str, int, bool]:
    """The host, the port, and whether to use TLS. No error repeats the URL: it may hold a password."""
    if "@" in url:
        raise ValueError("keep the login out of the URL: use --mqtt-username and RTSLU_MQTT_PASSWORD")
    usage = ValueError("give mqtt://HOST:PORT or mqtts://HOST:PORT")
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise usage from None
    if parts.scheme not in DEFAULT_PORTS or not host or port == 0 or parts.path.strip("/") or parts.query:
        raise usage
    return host, port or DEFAULT_PORTS[parts.scheme], parts.scheme == "mqtts"


def tls_context(authority: Path | None, certificate: Path | None, key: Path | None) -> ssl.SSLContext:
    """Verifies the broker's certificate and name, against `authority` or else the system's authorities."""
    try:
        context = ssl.create_default_context(cafile=authority)
    except OSError as error:
        raise BrokerError(f"{authority}: --mqtt-ca needs a PEM certificate ({error.strerror})") from error

    def refuse_passphrase() -> NoReturn:  # OpenSSL would otherwise wait for it on the terminal.
        raise BrokerError(f"{key or certificate}: the key is encrypted; give one with no passphrase")

    if certificate:
        try:
            context.load_cert_chain(certificate, key, refuse_passphrase)
        except OSError as error:
            raise BrokerError(
                f"{certificate}: --mqtt-cert and --mqtt-key need a PEM certificate and its key "
                f"({error.strerror})"
            ) from error
    return context


def check_site(site: str) -> str:
    if not is_topic_safe(site, MAX_SITE_LENGTH):
        raise ValueError(
            f"a site's name is one level of a topic: 1 to {MAX_SITE_LENGTH} printable characters, "
            "without /, + or #"
        )
    return site


def topic_prefix(site: str) -> str:
    return f"rtslu/{site}/"

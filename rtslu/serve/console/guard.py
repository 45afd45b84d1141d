"""Who may reach the console. Any web page that the operator visits can send requests to loopback."""

import hmac
import ipaddress
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from aiohttp import web

from rtslu.errors import RtsluError

MIN_TOKEN_LENGTH = 16
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; media-src blob:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


@dataclass(frozen=True)
class Access:
    host: str
    port: int
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not _is_loopback(self.host) and len(self.token or "") < MIN_TOKEN_LENGTH:
            raise RtsluError(
                f"a console on {self.host} is open to other machines. Set RTSLU_CONSOLE_TOKEN to a secret of "
                f"{MIN_TOKEN_LENGTH} characters or more, or keep to 127.0.0.1."
            )

    @property
    def url(self) -> str:
        return f"http://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}/"

    async def guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        is_api, own = (
            request.path.startswith("/api/"),
            {f"{scheme}://{request.host}" for scheme in ("http", "https")},
        )
        is_foreign = is_api and request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        given = request.headers.get("Authorization", "").removeprefix("Bearer ").encode(errors="replace")
        response: web.StreamResponse
        if (
            is_foreign
            or not self._is_own(request.host)
            or not own.issuperset(request.headers.getall("Origin", ()))
        ):
            response = _refusal(403, "This request comes from another site, or names another host.")
        elif is_api and self.token and not hmac.compare_digest(given, self.token.encode()):
            response = _refusal(401, "Add #token=… to the address, with the console's token.")
        else:
            try:
                response = await handler(request)
            except RtsluError as error:
                response = _refusal(400, str(error))
        response.headers.update(_HEADERS)
        return response

    def _is_own(self, header: str) -> bool:
        """A foreign name may be made to resolve to this machine. An address cannot."""
        name = (header.partition("]")[0][1:] if header.startswith("[") else header.partition(":")[0]).lower()
        if _is_loopback(self.host) or _is_loopback(name):
            return _is_loopback(name)
        machine = socket.gethostname().lower()
        return name in (self.host.lower(), machine, f"{machine}.local") or _address(name) is not None


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    return name == "localhost" or bool((address := _address(name)) and address.is_loopback)


def _refusal(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)
